package script

import (
	"maps"
	"slices"
	"strings"
)

// Shrink returns a script with as few calls and as simple values as it finds, for which holds is still true.
// It takes holds(s) for true, and asks at most once about each program.
func Shrink(s Script, holds func(Script) bool) Script {
	k := &shrinker{holds: holds, answers: map[string]bool{}, best: Script{s.replay().ops}}
	lowered := s.Lower()
	k.calls = len(lowered.Calls)
	k.answers[lowered.Program.Hash()] = true
	if k.best.Lower().Program.Hash() != lowered.Program.Hash() {
		k.best = s
	}
	k.dropRuns()
	k.simplify()
	for k.dropEach() {
		k.simplify()
	}
	return k.best
}

type shrinker struct {
	holds   func(Script) bool
	answers map[string]bool // by the hash of the program
	best    Script
	calls   int
}

// accept makes other ops the best script if they are no longer and the predicate holds.
func (k *shrinker) accept(ops []Op) bool {
	candidate := Script{ops}
	lowered := candidate.Lower()
	if len(lowered.Calls) > k.calls {
		return false
	}
	hash := lowered.Program.Hash()
	if _, asked := k.answers[hash]; !asked {
		k.answers[hash] = k.holds(candidate)
	}
	if k.answers[hash] {
		k.best, k.calls = candidate, len(lowered.Calls)
	}
	return k.answers[hash]
}

// dropRuns first tries the last op with only what it refers to, which is often all that a finding needs. Then it
// drops ever shorter runs of ops, from the end.
func (k *shrinker) dropRuns() {
	if !k.accept(related(k.best.Ops, false)) {
		k.accept(related(k.best.Ops, true))
	}
	for length := len(k.best.Ops) / 2; length > 1; length /= 2 {
		for end := len(k.best.Ops) - 1; end >= length; end -= length {
			k.accept(slices.Delete(slices.Clone(k.best.Ops), end-length, end))
		}
	}
	k.dropEach()
}

// related returns the last op and those that make what it refers to. With users, it adds all that refer to those.
func related(ops []Op, users bool) []Op {
	if len(ops) == 0 {
		return nil
	}
	wanted := map[string]bool{keyOf(ops[len(ops)-1].ID): true}
	for count := 0; count != len(wanted); {
		count = len(wanted)
		for _, op := range ops {
			references := filter(slices.Collect(maps.Values(op.Picks)), isKey)
			if wanted[keyOf(op.ID)] || users && slices.ContainsFunc(references, func(key string) bool { return wanted[key] }) {
				for _, key := range append(references, keyOf(op.ID)) {
					wanted[key] = true
				}
			}
		}
	}
	return filter(ops, func(op Op) bool { return wanted[keyOf(op.ID)] })
}

// dropEach reports whether it could drop any single op.
func (k *shrinker) dropEach() (dropped bool) {
	for _, op := range slices.Backward(k.best.Ops) {
		dropped = k.accept(k.best.Without(op.ID).Ops) || dropped
	}
	return dropped
}

func (k *shrinker) simplify() {
	for i := range k.best.Ops {
		replace := func(op Op) bool { return k.accept(slices.Replace(slices.Clone(k.best.Ops), i, i+1, op)) }
		for _, name := range plainerRows(k.best.Ops[i].Name) {
			if replace(Op{ID: k.best.Ops[i].ID, Name: name, Picks: k.best.Ops[i].Picks}) {
				break
			}
		}
		picks := k.best.Ops[i].Picks
		names := slices.Sorted(maps.Keys(picks))
		values := filter(names, func(name string) bool { return !isKey(picks[name]) })
		if replace(k.best.Ops[i].withoutPicks(values...)) {
			names = filter(names, func(name string) bool { return isKey(picks[name]) })
		}
		for _, name := range names {
			if !isKey(picks[name]) || name == "stream" { // the newest resource is no simpler than another
				replace(k.best.Ops[i].withoutPicks(name))
			}
		}
	}
}

// plainerRows returns the better known functions that can stand in for one, the plainest first.
func plainerRows(name string) []string {
	var names []string
	if r := indexed().byName[name]; r != nil && r.effect.makes != "" {
		if slices.Contains(anyMemory, r.effect.makes) {
			names = append(names, "hipMalloc")
		}
		rows := indexed().rows
		first := slices.IndexFunc(rows, func(other *row) bool { return other.effect.makes == r.effect.makes })
		names = append(names, rows[first].name)
	}
	names = append(names, strings.TrimSuffix(name, "_spt"))
	if own := slices.Index(names, name); own >= 0 {
		names = names[:own]
	}
	return slices.Compact(names)
}
