# Reads bench's output and then the page, which it prints with fresh tables. See tables.sh.

function ratio(a, b) { return a + 0 > 0 && b + 0 > 0 ? sprintf("%.2f×", a / b) : "-" }
function round(us) { return us == "" || us == "-" ? "-" : sprintf(us < 100 ? "%.1f" : "%.0f", us) }

function cases(group,    i, key, rows, logs) {
	for (i = 1; i <= count[group]; i++) {
		key = group "/" names[group, i]
		rows = rows sprintf("| `%s` | %s | %s | %s | %s | %s |\n", key, round(ours[key]), round(peer[key]), round(floor[key]),
			ratio(peer[key], ours[key]), ratio(ours[key], floor[key]))
		if (group in has_mean) logs += log(peer[key] / ours[key])
	}
	if (group in has_mean) rows = rows sprintf("| geometric mean | | | | **%.2f×** | |\n", exp(logs / count[group]))
	return rows
}

function widegl(    i, effect, format, formats, key, rows) {
	split("rgba8 rgba16f", formats, " ")
	for (i = 1; i <= count["widegl"]; i++) {
		effect = names["widegl", i]
		if (!sub("-rgba8-4k$", "", effect)) continue
		rows = rows "| " effect
		for (format = 1; format <= 2; format++) {
			key = "widegl/" effect "-" formats[format] "-4k"
			rows = rows " | " round(ours[key]) " | " ratio(ours[key], peer[key])
		}
		rows = rows " |\n"
	}
	return rows ? "| Effect | RGBA8 | Over CUDA | RGBA16F | Over CUDA |\n|---|--:|--:|--:|--:|\n" rows : ""
}

function wide(format,    i, j, effect, sizes, key, rows) {
	split("256x256 1921x1081 4k 8k", sizes, " ")
	for (i = 1; i <= count["wide"]; i++) {
		effect = names["wide", i]
		if (!sub("-" format "-4k$", "", effect)) continue
		key = "wide/" effect "-" format "-"
		rows = rows "| " effect
		for (j = 1; j <= 4; j++) rows = rows " | " round(ours[key sizes[j]])
		rows = rows " | " ratio(ours[key "4k"], floor[key "4k"]) " | " ratio(ours[key "8k"] / 4, ours[key "4k"]) " |\n"
	}
	return rows ? "| Effect, " toupper(format) " | 256×256 | 1921×1081 | 4K | 8K | 4K over the floor | A pixel at 8K over 4K |\n|---|--:|--:|--:|--:|--:|--:|\n" rows : ""
}

function table(words,    word, n, i, rows) {
	n = split(words, word, " ")
	if (word[1] == "GPU") return GPU
	if (word[1] == "widegl") return widegl()
	if (word[1] == "wide") return wide(word[2])
	if (word[1] == "memory") return memory ? "| Per-pixel stages | µs | GPU memory, MiB |\n|--:|--:|--:|\n" memory : ""
	for (i = 1; i <= n; i++) rows = rows cases(word[i])
	return rows ? "| Case | Ours | Peer | Floor | Speed-up | Over the floor |\n|---|--:|--:|--:|--:|--:|\n" rows : ""
}

NR == FNR {
	if (NF == 5) {
		key = $1 "/" $2
		if (!(key in ours)) names[$1, ++count[$1]] = $2
		ours[key] = $3; peer[key] = $4; floor[key] = $5
		if (split(note, n, " ") && note ~ /per-pixel stages take/) memory = memory sprintf("| %s | %s | %s |\n", n[2], round($3), n[6])
		note = ""
	} else if (sub(/^# GPU: /, "")) {
		GPU = $0 ".\n"
	} else if (/per-pixel stages take/) {
		note = $0
	} else if (/the geometric mean of/) {
		has_mean[substr($0, 3, index($0, ":") - 3)] = 1
	}
	next
}

stale && $0 != "" { next }
{ stale = 0; print }
/^<!-- bench: .* -->$/ {
	fresh = table(substr($0, 13, length($0) - 16))
	printf "%s", fresh
	stale = fresh != ""
}
