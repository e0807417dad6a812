package main

import (
	"fmt"
	"hash/crc32"
	"html"
	"net/http"
	"strings"
)

const pictureSVG = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 160 120">
<rect width="160" height="120" fill="hsl(%[1]d 45%% 91%%)"/><circle cx="80" cy="60" r="34" fill="hsl(%[1]d 42%% 82%%)"/>
<text x="80" y="70" text-anchor="middle" font-family="serif" font-size="28" fill="hsl(%[1]d 35%% 30%%)">%[2]s</text></svg>`

// picture stands in for a photograph. It shows the title's first letters, in a color for the product's categories.
func (s *shop) picture(w http.ResponseWriter, r *http.Request) {
	p, _ := s.product(r.FormValue("item"))
	hue := crc32.ChecksumIEEE([]byte(strings.Join(p.Categories, "|"))) % 360

	w.Header().Set("Content-Type", "image/svg+xml")
	w.Header().Set("Cache-Control", "max-age=3600")
	fmt.Fprintf(w, pictureSVG, hue, html.EscapeString(fmt.Sprintf("%.2s", p.Title)))
}
