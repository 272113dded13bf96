/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BATCHING_H
#define __PERF_BATCHING_H

struct evlist;
struct perf_event_attr;
struct strbuf;

int batching__describe(const char *fdinfo, const struct perf_event_attr *attr, struct strbuf *sb);
void evlist__print_batching(struct evlist *evlist);

#endif /* __PERF_BATCHING_H */
