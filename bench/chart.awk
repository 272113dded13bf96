# SPDX-License-Identifier: GPL-2.0
# Draws each row's ratio as a bar from 1x, on a logarithmic scale, in SVG.

function x_of(ratio) {
	ratio = ratio < LOWEST ? LOWEST : ratio > HIGHEST ? HIGHEST : ratio
	return LEFT + SPAN * log(ratio / LOWEST) / log(HIGHEST / LOWEST)
}

function text(x, y, style, words) {
	gsub(/&/, "\\&amp;", words)
	gsub(/</, "\\&lt;", words)
	return sprintf("<text x='%.0f' y='%d' %s>%s</text>\n", x, y, style, words)
}

function box(x1, x2, y, height, colour) {
	return sprintf("<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>\n",
		       x1 < x2 ? x1 : x2, y, x1 < x2 ? x2 - x1 : x1 - x2, height, colour)
}

BEGIN {
	LOWEST = 0.25; HIGHEST = 16
	LEFT = 190; SPAN = 480; WIDTH = 1000; TOP = 70; STEP = 16
	y = TOP
}

field("group") != group {
	group = field("group")
	y += STEP * 1.5
	rows = rows text(10, y, "font-weight='bold'", group)
}

{
	y += STEP
	rows = rows text(LEFT - 10, y, "text-anchor='end'", field("row"))
	if (field("ratio") != "")
		rows = rows box(x_of(1), x_of(field("ratio") + 0), y - 10, 11, field("verdict") == "ok" ? "#0072b2" : "#d55e00")
	if (match(field("target"), /cost=[0-9.]+/)) {
		target = x_of(substr(field("target"), RSTART + 5, RLENGTH - 5) + 0)
		rows = rows box(target - 1, target + 1, y - 12, 15, "black")
	}
	rows = rows text(LEFT + SPAN + 10, y, "", sprintf("%.0f / %.0f a %s: %s", field("cost_before"),
							  field("cost_after"), field("per"), field("verdict")))
}

END {
	printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' %s>\n", WIDTH, y + STEP,
	       "font-family='sans-serif' font-size='11'"
	printf "%s", box(0, WIDTH, 0, y + STEP, "white")
	printf "%s", text(10, 22, "font-size='15'", "How many times less " ENVIRON["after"] " costs than " \
			  ENVIRON["before"] ", in " (timed ? "time" : "kernel instructions"))
	printf "%s", text(10, 42, "", caveat() " A black mark is the target.")
	for (ratio = LOWEST; ratio <= HIGHEST; ratio *= 2)
		printf "%s%s", text(x_of(ratio), TOP, "text-anchor='middle'", ratio "x"),
		       box(x_of(ratio) - 0.5, x_of(ratio) + 0.5, TOP + 6, y - TOP, ratio == 1 ? "#555" : "#ddd")
	print rows "</svg>"
}
