package feedback

import (
	"encoding/binary"
	"errors"
)

// An encoded record is its version and its arrivals, and then each of its four lists: a length, and each element's fields in order. A number
// is a varint, and a text follows its length. Records are stored, so a change to this needs a new version.
const version = 1

var errUnreadable = errors.New("a user's feedback is damaged, or was stored by a later release")

// Encode returns the record as bytes.
func (r *Record) Encode() []byte {
	r.credit()

	var e encoder
	e.numbers(version, r.arrivals, int64(len(r.days)))
	for _, day := range r.days {
		e.text(day.scenario)
		e.numbers(int64(day.day), day.impressions, day.clicks)
	}

	e.numbers(int64(len(r.variants)))
	for _, seen := range r.variants {
		e.numbers(seen.experiment, int64(seen.variant), seen.impressions, seen.clicks)
		e.moments(seen.first, seen.end)
	}

	e.numbers(int64(len(r.clicks)))
	for _, c := range r.clicks {
		e.text(c.scenario)
		e.numbers(int64(c.item))
		e.moments(c.at)
	}

	e.numbers(int64(len(r.purchases)))
	for _, p := range r.purchases {
		e.text(p.scenario)
		e.numbers(int64(p.item), p.revenue, p.attribution)
		e.moments(p.at, p.clickedAt)
	}

	return e
}

// Decode returns the record that Encode wrote. It keeps no hold on the bytes.
func Decode(encoded []byte) (*Record, error) {
	d := &decoder{bytes: encoded, texts: string(encoded)}
	if d.number() != version {
		return nil, errUnreadable
	}

	r := &Record{arrivals: d.number()}
	for range d.length() {
		r.days = append(r.days, scenarioDay{scenario: d.text(), day: Day(d.number()), counts: d.counts()})
	}

	for range d.length() {
		r.variants = append(r.variants, seenVariant{
			experiment: d.number(), variant: int(d.number()), counts: d.counts(), first: d.moment(), end: d.moment(),
		})
	}

	for range d.length() {
		r.clicks = append(r.clicks, click{scenario: d.text(), item: itemHash(d.number()), at: d.moment()})
	}

	for range d.length() {
		r.purchases = append(r.purchases, purchase{
			scenario: d.text(), item: itemHash(d.number()), revenue: d.number(), attribution: d.number(),
			at: d.moment(), clickedAt: d.moment(),
		})
	}

	if d.failed || d.at != len(encoded) {
		return nil, errUnreadable
	}

	return r, nil
}

type encoder []byte

func (e *encoder) numbers(numbers ...int64) {
	for _, number := range numbers {
		*e = binary.AppendVarint(*e, number)
	}
}

func (e *encoder) moments(moments ...moment) {
	for _, m := range moments {
		e.numbers(m.micros, m.arrival)
	}
}

func (e *encoder) text(text string) {
	e.numbers(int64(len(text)))
	*e = append(*e, text...)
}

// A decoder returns zeros for what it cannot read, and then has failed.
type decoder struct {
	bytes []byte
	// texts is a copy of the bytes, which all the texts share.
	texts  string
	at     int
	failed bool
}

func (d *decoder) number() int64 {
	number, size := binary.Varint(d.bytes[d.at:])
	if size <= 0 {
		d.failed = true
		return 0
	}

	d.at += size

	return number
}

// length reads that of a list or a text, which cannot be more than the bytes that are left.
func (d *decoder) length() int {
	length := d.number()
	if length < 0 || length > int64(len(d.bytes)-d.at) {
		d.failed = true
		return 0
	}

	return int(length)
}

func (d *decoder) text() string {
	length := d.length()
	d.at += length

	return d.texts[d.at-length : d.at]
}

func (d *decoder) moment() moment { return moment{micros: d.number(), arrival: d.number()} }

func (d *decoder) counts() counts { return counts{impressions: d.number(), clicks: d.number()} }
