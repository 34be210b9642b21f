package script

import "slices"

// This file plans the fills and copies that run from one mapping of virtual memory on into the next.

// acrossHalf is how many bytes lie in each of the two mappings.
const acrossHalf = 256

// pickNeighbours returns two mappings that touch, or nil if the call is to stay inside one buffer.
func (c *call) pickNeighbours(dimensions int) (first, second *buffer) {
	if dimensions > 1 || c.graph != nil || c.exec != nil {
		return nil, nil
	}
	mappings := filter(c.buffers, func(b *buffer) bool { return b.kind == mappedMemory && b.holdsData() })
	for _, first := range mappings {
		next := slices.IndexFunc(mappings, func(b *buffer) bool {
			return b.reservation == first.reservation && b.offset == first.offset+first.size
		})
		if next >= 0 && c.chance("across", 60) {
			c.note("across two mappings")
			return first, mappings[next]
		}
	}
	return nil, nil
}

func halfAt(b *buffer, offset int64) region {
	return region{buffer: b, offset: offset, pitch: acrossHalf, rows: 1}
}

// joined is the work of one call that the model plays as two halves. Its addresses are those of the first.
func joined(first, second work) work {
	first.shape, second.shape = shape{acrossHalf, 1, 1}, shape{acrossHalf, 1, 1}
	start := &node{work: first}
	return work{
		kind: childNode, shape: shape{2 * acrossHalf, 1, 1}, to: first.to, from: first.from,
		child: []*node{start, {work: second, needs: []*node{start}}},
	}
}

// planCopyAcross reports whether it has planned a copy between two mappings and a buffer that is no mapping.
func (c *call) planCopyAcross(dimensions int, to, from []kind) bool {
	var sides []string
	if slices.Contains(to, mappedMemory) {
		sides = append(sides, "target")
	}
	if slices.Contains(from, mappedMemory) {
		sides = append(sides, "source")
	}
	if len(sides) == 0 {
		return false
	}
	first, second := c.pickNeighbours(dimensions)
	if first == nil {
		return false
	}
	isTarget := c.pick("mapped side", sides...) == "target"
	others := to
	if isTarget {
		others = from
	}
	other := c.dataBuffer("other", filter(others, func(k kind) bool { return k != mappedMemory }), 2*acrossHalf, nil)
	half := func(mapped, plain region) work {
		if isTarget {
			return work{kind: copyNode, to: mapped, from: plain}
		}
		return work{kind: copyNode, to: plain, from: mapped}
	}
	c.work = joined(half(halfAt(first, first.size-acrossHalf), halfAt(other, 0)),
		half(halfAt(second, 0), halfAt(other, acrossHalf)))
	return true
}
