package nextitem

func knob(_ string, value float64) float64 { return value }

func trace(string) func() { return func() {} }
