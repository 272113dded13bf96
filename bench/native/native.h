/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's side of the program offers the C library's side. */
#ifndef NATIVE_H
#define NATIVE_H

#define NATIVE_RECORDS	64

/* From sections.lds: the whole program. */
extern char _stext[], _etext[];

void native_boot(void);
/* Returns the name of the case, or NULL after the last. */
const char *native_open(unsigned int number);
void native_drain(void);
/* Sets @data to the ring. Returns the number of bytes written since the last call. */
unsigned long native_read(const unsigned char **data);

#endif
