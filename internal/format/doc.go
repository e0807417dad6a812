// Package format turns the bytes of one uploaded file into typed records, streaming.
//
// A source (delimited text, JSON, xlsx, Parquet, an nginx log) cuts the file into rows and finds the cell of each
// field. A kind (ratings, items, dishes, shops, texts, events) lists the fields and decodes their cells into a record.
// Neither knows the other, so every kind reads every file format, except that a log holds only events. Start with
// ratings.go, the simplest kind, and then read.go, which joins a kind to a source.
//
// An error is an [*Error] if the file or the options are to blame. Any other error comes from the caller's reader,
// the caller's callbacks or the disk.
//
// # Files
//
// The frame:
//
//	format.go, errors.go  options, the sink, the layout and errors: what a caller sees
//	read.go               the steps of one read, and the loop over its rows
//	hooks.go              how a read reserves memory, and is stopped
//	schema.go             a kind's fields, and how names and columns= are matched to them
//	row.go                one row's cells, and the getters that decode them
//	lenient.go            optional fields that spoil neither a file nor a row
//	missing.go            missing=, and the usual spellings of a value that is not there
//	oddities.go           the notes on what is stored but looks unintended
//
// The kinds, each with its record, its fields and its decoder:
//
//	ratings.go, items.go, dishes.go, shops.go, texts.go, events.go
//	aliases.go            the column names that several kinds share
//	exports.go            other programs' files, which are told by their headers
//	categories.go         an item's categories
//	event_details.go      an event's type, value, session, order and list, and the user of a row that has none
//	event_decoder.go      events that come one to a message, as from Kafka
//	number.go, time.go    the parsers of numbers, prices, sales and times, with day_order.go
//
// Properties, which are the cells that a kind's fields leave over:
//
//	properties.go         their names and limits, and their columns in a table
//	*_properties.go       reading them from JSON and Parquet
//	property_types.go     which type all of an upload's cells suggest
//	property_values.go    reading a cell as a type, with property_numbers.go and property_lists.go
//
// From bytes to a source, in order:
//
//	archive.go            the files of a zip archive, which the caller then reads one by one
//	sample.go             the start of a file, for reading it as several kinds
//	compression.go        gzip and zstd
//	zstd_frames.go        the window of each zstd frame, before it is allocated
//	detect.go             which file format the content is
//	binary.go             the temporary file that xlsx and Parquet need
//	encoding.go, lines.go for the text formats, conversion to UTF-8 and reading by lines
//
// The sources:
//
//	csv*.go               delimited text: rows, cells and quotes, and detecting the separator
//	json*.go              objects, arrays of objects and JSON Lines; their keys, and paths into them
//	documents.go          a file that is one text, and telling it from a table of texts
//	item_lines.go         lines that are a basket, or a user's items
//	envelopes.go          what log shippers put around a line or a record
//	xlsx*.go, parquet*.go workbooks and Parquet
//	table*.go, header.go  for CSV, xlsx and Parquet, finding the header and the column of each field
//	nginx*.go             nginx logs, and the log_format directive that describes them
//	log_*.go              for a log in any format, which requests are plays, and undoing escapes
//	robots.go             which user agents are robots
//
// Judging a table whose header is not known, by its first rows:
//
//	columns.go            what a column's cells look like
//	unknown_header.go     whether the first row is a header all the same
//	plausibility.go       whether the default order of columns makes sense
//	item_line_shapes.go   whether the lines are baskets or lists
//	advice.go             the columns= that seems to fit, for the message
//
// # Adding a column
//
// Only the kind's own files change here. To give events a column "device":
//
//  1. Add a constant eventDevice, and its entry in eventFields: {name: "device", aliases: …, lenient: true}.
//     The constant must come before eventUserAgent, since the fields from that on describe HTTP requests and
//     are cut off the list for an ordinary file. With lenient, every file that could be read before still can.
//  2. Add Device to [Event].
//  3. Add it to hasDetails, and set it in decodeDetails: event.Device = r.lenientID(eventDevice).
//
// Headers, JSON keys, columns=, messages and [Layout] all follow from the list of fields. The caller then has to
// store the value, and docs/files.md has to list the column.
package format
