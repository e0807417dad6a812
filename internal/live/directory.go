package live

import "hash/maphash"

// directory is a slab whose records can also be found by name. It gives users and items their ids.
type directory[T any] struct {
	slab[named[T]]
	// byDigest holds the id of one record with each digest. Any others follow it in a linked list.
	byDigest  shardedTable[digest]
	nameBytes int
	// removals counts the records that have ever been removed.
	removals int
}

// named is a record of a directory.
type named[T any] struct {
	name   string
	digest digest
	next   id // the next record with the same digest
	state  T
}

// digest is a short hash of a name. Keying the index by it, rather than by the name, keeps a slot to 8 bytes.
type digest uint32

func (d digest) hash() uint64 { return mix(uint64(d)) }

var digestSeed = maphash.MakeSeed()

// lookup returns the id of a name, or zero, and the name's digest.
func (d *directory[T]) lookup(name []byte) (id, digest) {
	sum := digest(maphash.Bytes(digestSeed, name))

	i := id(d.byDigest.get(sum))
	for i != 0 && d.at(i).name != string(name) {
		i = d.at(i).next
	}

	return i, sum
}

// intern returns the id of a name, adding a record if the name is new.
func (d *directory[T]) intern(name []byte) id {
	found, sum := d.lookup(name)
	if found != 0 {
		return found
	}

	i, record := d.alloc()
	record.name = string(name)
	record.digest = sum
	record.next = id(d.byDigest.get(sum))

	d.byDigest.set(sum, uint32(i))
	d.nameBytes += allocatedBytes(len(name))

	return i
}

// remove unlinks a record from those with the same digest, and frees it.
func (d *directory[T]) remove(i id) {
	record := d.at(i)
	first := id(d.byDigest.get(record.digest))

	if first == i {
		d.byDigest.set(record.digest, uint32(record.next))
	} else {
		previous := d.at(first)
		for previous.next != i {
			previous = d.at(previous.next)
		}
		previous.next = record.next
	}

	d.nameBytes -= allocatedBytes(len(record.name))
	d.removals++
	d.free(i)
}

// allocatedBytes returns about what a string of that length takes, since Go rounds allocations up.
func allocatedBytes(length int) int { return (length + 7) &^ 7 }

func (d *directory[T]) bytes() int { return d.slab.bytes() + d.byDigest.bytes() + d.nameBytes }
