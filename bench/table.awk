# SPDX-License-Identifier: GPL-2.0
# Prints a table for each group of rows, with format=text or format=markdown.

function number(x,   text) {
	text = sprintf("%.0f", x)
	if (text == "-0")
		text = "0"
	while (format == "markdown" && match(text, /[0-9][0-9][0-9][0-9](,|$)/))
		text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
	return text
}

function add(title, text) {
	cell[0, ++columns] = title
	cell[lines, columns] = text
}

function add_pair(title, name) {
	if (has(name "_before"))
		add(title, number(field(name "_before")) (format == "markdown" ? " / " : "/") \
			   number(field(name "_after")))
}

function print_markdown(   line, i, text) {
	for (line = 0; line <= lines; line++) {
		text = "|"
		for (i = 1; i <= columns; i++)
			text = text " " cell[line, i] " |"
		print text
		if (!line) {
			gsub(/[^|]+/, "---", text)
			print text
		}
	}
}

function print_text(   line, i, width, text) {
	for (line = 0; line <= lines; line++)
		for (i = 1; i <= columns; i++)
			if (length(cell[line, i]) > width[i])
				width[i] = length(cell[line, i])
	for (line = 0; line <= lines; line++) {
		text = ""
		for (i = 1; i <= columns; i++)
			text = text sprintf("%" (i == 1 || i >= columns - 1 ? "-" : "") width[i] "s  ", cell[line, i])
		sub(/ +$/, "", text)
		print text
	}
}

function flush() {
	if (format == "markdown")
		print_markdown()
	else
		print_text()
	print ""
	lines = 0
}

{
	if (lines && field("group") != group)
		flush()
	group = field("group")
	lines++
	columns = 0
	add(group, field("row"))
	if (field("per") == "switch")
		add("switches/s", number(field("switches_a_second")))
	add_pair("samples", "samples")
	add_pair("lost", "lost")
	add_pair("throttled", "throttled")
	add_pair("PMIs", "pmis")
	add_pair("MSRs", "msr_accesses")
	add_pair("batch", "largest_batch")
	add_pair("longest drain", "longest_pause")
	add_pair("REP", "rep")
	add_pair((timed ? "ns" : "instructions") " a " field("per"), "cost")
	if (timed)
		add_pair("spread", "spread")
	add("ratio", field("ratio") == "" ? "-" : field("ratio") "x")
	add("target", field("target"))
	add("verdict", field("verdict"))
	passed += field("verdict") == "ok"
	if (field("target") ~ /lbrs=/)
		notes = notes "LBR reads in " field("row") ": " number(field("lbr_reads_before")) " / " \
			number(field("lbr_reads_after")) ".\n"
}

END {
	flush()
	printf "%sEach cell is %s / %s. %s\n", notes, ENVIRON["before"], ENVIRON["after"], caveat()
	print passed " of " NR - 1 " rows are no dearer and meet their targets."
}
