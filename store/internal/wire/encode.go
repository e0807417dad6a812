package wire

// Encode returns the bytes that write would add to a row, so that they can be measured or hashed before Copy.Raw sends
// them. It overwrites buffer, if that is large enough, rather than allocate. write must not start a row.
func Encode(buffer []byte, write func(*Copy)) []byte {
	values := Copy{buf: buffer[:0]}
	write(&values)
	return values.buf
}

// Raw writes values that Encode has returned.
func (c *Copy) Raw(encoded []byte) { c.buf = append(c.buf, encoded...) }
