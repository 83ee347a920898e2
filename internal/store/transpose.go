package store

const tile = 8 // float64s in a cache line

// transpose sets out[i*stride+k] to lines[k][i].
func transpose(out []float64, stride int, lines [][]float64) {
	if len(lines) < tile {
		for k, line := range lines {
			for i, x := range line {
				out[i*stride+k] = x
			}
		}
		return
	}
	a := lines[0]
	n := len(a)
	b, c, d, e, f, g, h := lines[1][:n], lines[2][:n], lines[3][:n], lines[4][:n], lines[5][:n], lines[6][:n], lines[7][:n]
	for i := range a {
		to := (*[tile]float64)(out[i*stride:])
		to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i]
	}
}
