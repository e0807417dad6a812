{{/* A list of whole numbers as Postgres keeps it: a byte that gives the width, then each, least significant byte first. */}}

{{define "width" -}}
    CASE WHEN array_max({{.}}) > 16777215 THEN 4 WHEN array_max({{.}}) > 65535 THEN 3 WHEN array_max({{.}}) > 255 THEN 2 ELSE 1 END AS {{.}}_width
{{- end}}

{{define "packed" -}}
    unhex(concat('0', {{.}}_width, array_join(transform({{.}}, x -> substr(hex(
        4294967296L + (x & 255) * 16777216L + (shiftright(x, 8) & 255) * 65536 + (shiftright(x, 16) & 255) * 256 + shiftright(x, 24)
    ), 2, 2 * {{.}}_width)), '')))
{{- end}}
