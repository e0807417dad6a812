{{/* G² of the pairs above chance. Each part is a column: written out, the formula is too long for the JVM to compile. */}}
{{define "llr" -}}
    SELECT number, neighbor,
           2 * (({{template "deviance" 1}} + {{template "deviance" 2}}) + ({{template "deviance" 3}} + {{template "deviance" 4}})) AS weight
    FROM (
        SELECT *, x1 / (o1 + e1) AS v1, x2 / (o2 + e2) AS v2, x3 / (o3 + e3) AS v3, x4 / (o4 + e4) AS v4
        FROM (SELECT *, excess AS x1, excess AS x2, -excess AS x3, -excess AS x4 FROM (
            SELECT number, neighbor, double(c * n - a * b) / n AS excess,
                   double(c) AS o1, double(a) * b / n AS e1, double(n - a - b + c) AS o2, double(n - a) * (n - b) / n AS e2,
                   double(a - c) AS o3, double(a) * (n - b) / n AS e3, double(b - c) AS o4, double(n - a) * b / n AS e4
            FROM cells
            WHERE c * n > a * b)))
{{- end}}

{{/* One cell's O·ln(O/E) − (O−E). Near O = E it takes a series, where the logarithm would cancel. */}}
{{define "deviance" -}}
    {{$square := printf "(v%d * v%d)" . . -}}
    CASE WHEN o{{.}} = 0 THEN e{{.}} WHEN abs(v{{.}}) > 0.02D THEN o{{.}} * ln(o{{.}} / e{{.}}) - x{{.}}
         ELSE v{{.}} * (x{{.}} + 2 * o{{.}} * (((({{$square}} / 9 + 1D / 7) * {{$square}} + 1D / 5) * {{$square}} + 1D / 3) * {{$square}})) END
{{- end}}
