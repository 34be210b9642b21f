// Package corpus keeps the programs that reached something new, in a folder with a file for each.
// Memory holds only their names, so that it stays level however long a run takes.
package corpus

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
)

// Limit is the most programs that a corpus holds. Beyond it, the oldest make room.
const Limit = 2000

type entry struct {
	stored.Header
	// Number counts the programs that the corpus has ever taken.
	Number int `json:"number"`
	// Reached holds what the program was the first to reach.
	Reached []string      `json:"reached"`
	Script  script.Script `json:"script"`
}

func (e entry) check() error { return e.Script.Check() }

// Corpus is not safe for concurrent use.
type Corpus struct {
	dir      string
	programs []string // the names, oldest first
	reached  map[uint64]bool
	taken    int
}

// Open reads the corpus in a folder, which need not exist yet.
func Open(dir string, warn func(string)) (*Corpus, error) {
	entries, err := stored.ReadAll(dir, entry.check, warn)
	if err != nil {
		return nil, err
	}
	c := &Corpus{dir: dir, reached: map[uint64]bool{}}
	byAge := func(a, b string) int { return cmp.Or(entries[a].Number-entries[b].Number, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(entries), byAge) {
		c.take(name, entries[name])
	}
	return c, nil
}

func (c *Corpus) take(name string, e entry) {
	c.programs = append(c.programs, name)
	c.taken = max(c.taken, e.Number)
	for _, point := range e.Reached {
		c.reached[hash(point)] = true
	}
}

func hash(point string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(point))
	return h.Sum64()
}

// Offer keeps a program if it has reached something that no earlier one has.
func (c *Corpus) Offer(program script.Script, reached []string) error {
	fresh := slices.DeleteFunc(slices.Clone(reached), func(point string) bool { return c.reached[hash(point)] })
	if len(fresh) == 0 || len(program.Ops) == 0 {
		return nil
	}
	e := entry{Header: stored.Current(), Number: c.taken + 1, Reached: fresh, Script: program}
	name := fmt.Sprintf("%08d", e.Number)
	if err := stored.Write(c.dir, name, e); err != nil {
		return err
	}
	c.take(name, e)
	for len(c.programs) > Limit {
		if err := stored.Remove(c.dir, c.programs[0]); err != nil {
			return err
		}
		c.programs = slices.Delete(c.programs, 0, 1)
	}
	return nil
}

// Pick returns a program of a corpus that is not empty. It favours the recent ones, whose finds were the rarest.
// The program is empty if its file has been damaged or removed during the run.
func (c *Corpus) Pick(r *rand.Rand) script.Script {
	name := c.programs[max(r.IntN(len(c.programs)), r.IntN(len(c.programs)))]
	e, err := stored.Read(c.dir, name, entry.check)
	if err != nil {
		return script.Script{}
	}
	return e.Script
}

// Len counts the programs.
func (c *Corpus) Len() int { return len(c.programs) }

// Taken counts the programs that the corpus has ever taken, so it differs from one night to the next.
func (c *Corpus) Taken() int { return c.taken }

// Reached counts the different things that the programs have reached.
func (c *Corpus) Reached() int { return len(c.reached) }
