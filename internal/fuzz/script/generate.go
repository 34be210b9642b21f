package script

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Generator makes and mutates scripts. The same source of randomness gives the same scripts.
type Generator struct {
	// Allow says which functions may be called; nil allows all. Lowering calls a few that every release has.
	Allow func(function string) bool
}

// themes lists the families that a script draws most of its ops from. A few families at a time reach deeper states
// than all at once do. Kernels are in few themes, since compiling them takes longer than all the rest.
var themes = [][]string{
	{"memory", "fills", "copies"},
	{"memory", "fills", "copies", "order", "handles"},
	{"memory", "pointers"},
	{"pools", "pointers", "fills"},
	{"pools", "order", "handles"},
	{"pools"},
	{"pools", "capture", "graph launches"},
	{"virtual memory"},
	{"virtual memory", "pointers", "copies"},
	{"virtual memory", "virtual memory", "fills", "copies"},
	{"order", "handles", "errors"},
	{"order", "order", "copies", "fills", "pools"},
	{"order", "handles", "capture"},
	{"capture", "copies", "fills"},
	{"capture", "memory", "device"},
	{"capture", "graph queries", "graph updates", "graph launches"},
	{"graphs", "graph launches"},
	{"graphs", "graph queries"},
	{"graphs", "graph updates", "graph launches"},
	{"graph updates"},
	{"device", "errors", "pointers", "arrays"},
	{"kernels", "kernels", "kernels", "capture", "graph launches"},
}

const (
	fewestOps = 20
	mostOps   = 45
	// deepestNeed is how long a chain of ops may be that are added only because the next one lacks a resource.
	deepestNeed = 4
)

// author adds ops to a world.
type author struct {
	Generator
	*world
	random *rand.Rand
	nextID int
	theme  []string
	// tidy says that captures get only the calls that they allow, so that their graphs can be launched and checked.
	tidy bool
}

func (g Generator) newAuthor(random *rand.Rand, firstID int) *author {
	a := &author{Generator: g, world: newWorld(), random: random, nextID: firstID}
	a.theme = themes[random.IntN(len(themes))]
	a.tidy = a.happens(45)
	return a
}

func (a *author) happens(percent int) bool { return a.random.IntN(100) < percent }

// Generate returns a new script.
func (g Generator) Generate(random *rand.Rand) Script {
	a := g.newAuthor(random, 1)
	for range random.IntN(3) {
		a.provide([]kind{aStream}, 0)
	}
	a.extend(fewestOps + random.IntN(mostOps-fewestOps))
	a.conclude()
	return Script{a.ops}
}

// extend adds about so many ops.
func (a *author) extend(count int) {
	goal := len(a.ops) + count
	for tries := 0; len(a.ops) < goal && tries < 4*count; tries++ {
		r := a.nextRow()
		for r != nil && a.add(r, 0) {
			if r.effect.makes == anExec && a.happens(40) {
				a.recapture()
			}
			r = a.sequelOf(r)
		}
	}
}

// recapture does what programs do that update their graphs: it repeats the latest capture with other values and at
// other places, and gives the result to the newest instantiated graph.
func (a *author) recapture() {
	var repeated []Op
	for _, op := range slices.Backward(a.ops) {
		does := indexed().byName[op.Name].effect
		if does.ends == aCapture || len(repeated) > 0 && (does.streamed || does.makes == aCapture) {
			repeated = append(repeated, op)
		}
		if does.makes == aCapture {
			break
		}
	}
	update, launch := a.named("hipGraphExecUpdate"), a.named("hipGraphLaunch")
	if a.capture != nil || len(repeated) == 0 || update == nil || launch == nil {
		return
	}
	if a.happens(50) {
		a.attempt(launch, nil)
	}
	for _, op := range slices.Backward(repeated) {
		a.attempt(indexed().byName[op.Name], op.withoutPicks("value", "target offset", "source offset").Picks)
	}
	a.attempt(update, map[string]string{"graph": keyOf(a.nextID - 1), "unlike": "no"})
}

func (a *author) allows(r *row) bool {
	if a.Allow == nil || !r.isFunction() {
		return true
	}
	return a.Allow(r.name) && (r.effect.makes != aModule || a.Allow(compiler)) &&
		(r.effect.makes != aCapture || a.Allow("hipStreamEndCapture"))
}

// draw returns one of the allowed rows that fit, or nil.
func (a *author) draw(fits func(*row) bool) *row {
	var lots []*row
	for _, r := range indexed().rows {
		costly := r.family.name == "kernels" && !slices.Contains(a.theme, "kernels") && a.code == ""
		if fits(r) && !costly && a.allows(r) {
			lots = append(lots, slices.Repeat([]*row{r}, 1+r.effect.weight)...)
		}
	}
	if len(lots) == 0 {
		return nil
	}
	return lots[a.random.IntN(len(lots))]
}

func (a *author) nextRow() *row {
	inTheme := func(r *row) bool { return slices.Contains(a.theme, r.family.name) }
	switch {
	case a.capture == nil && a.happens(3):
		return a.draw(func(r *row) bool { return r.effect.makes == aCapture })
	case a.capture == nil && a.happens(12):
		return a.draw(func(r *row) bool { return r.family.name == "host" })
	case a.capture == nil:
	case a.happens(16), a.capture.disturbed && a.happens(25):
		return a.named("hipStreamEndCapture")
	case a.happens(15):
		return a.draw(func(r *row) bool { return r.family.name == "capture" })
	case a.tidy, len(a.ops) < fewestOps/2, a.happens(35): // a disturbed capture often ends the program
		themed := a.happens(50)
		if r := a.draw(func(r *row) bool { return r.effect.streamed && (!themed || inTheme(r)) }); r != nil {
			return r
		}
	case a.happens(50):
		return a.draw(func(r *row) bool { return !r.family.calm })
	}
	if a.happens(12) {
		return a.draw(func(*row) bool { return true })
	}
	family := a.theme[a.random.IntN(len(a.theme))]
	return a.draw(func(r *row) bool { return r.family.name == family })
}

func (a *author) named(name string) *row {
	if r := indexed().byName[name]; r != nil && a.allows(r) {
		return r
	}
	return nil
}

// sequelOf returns the row that shows what another has done, or nil.
func (a *author) sequelOf(r *row) *row {
	getter := a.named(strings.NewReplacer("Set", "Get").Replace(r.name))
	switch {
	case getter != nil && getter != r && a.happens(50):
		return getter
	case r.effect.next == "hipGraphInstantiate" && r.effect.ends != aCapture && a.happens(65):
		return nil // most graphs should get several nodes first
	case a.happens(70):
		return a.named(r.effect.next)
	}
	return nil
}

// add adds an op, after others that make what it lacks. It reports whether that worked.
func (a *author) add(r *row, depth int) bool {
	const attempts = 5
	for range attempts {
		problem := a.attempt(r, nil)
		if problem == nil {
			return true
		}
		if len(problem.lacks) > 0 && (depth >= deepestNeed || !a.provide(problem.lacks, depth+1)) {
			return false
		}
	}
	return false
}

func (a *author) attempt(r *row, picks map[string]string) *unfit {
	if len(a.ops) >= MaxOps {
		return &unfit{}
	}
	problem := a.try(Op{ID: a.nextID, Name: r.name, Picks: picks}, a.random)
	if problem == nil {
		a.nextID++
	}
	return problem
}

func (a *author) provide(kinds []kind, depth int) bool {
	wanted := kinds[a.random.IntN(len(kinds))]
	maker := a.draw(func(r *row) bool { return r.effect.makes == wanted })
	return maker != nil && a.add(maker, depth)
}

// conclude adds the ops that show what the script has done: it checks every buffer, and often releases everything.
func (a *author) conclude() {
	plain := map[string]string{"invalid": "no", "thread": "no", "keep": "0"}
	repeat := func(name string, most int) {
		r := a.named(name)
		for ; r != nil && most > 0 && a.attempt(r, plain) == nil; most-- {
		}
	}
	repeat("hipStreamEndCapture", 1)
	repeat("check bytes", MaxOps)
	repeat("count host calls", 1)
	if a.largeCount == 0 && a.happens(60) {
		return
	}
	for _, name := range []string{
		"hipGraphExecDestroy", "hipGraphDestroy", "hipFree", "hipHostFree", "hipHostUnregister", "hipMemUnmap",
		"hipMemRelease", "hipMemAddressFree", "hipEventDestroy", "hipStreamDestroy", "hipMemPoolDestroy", "hipModuleUnload",
	} {
		repeat(name, MaxOps)
	}
	if a.defaultPool.caches {
		repeat("hipDeviceGetDefaultMemPool", 1)
		repeat("hipMemPoolTrimTo", 1)
	}
	repeat("hipMemGetInfo", 1)
}

// Mutate returns s with a few changes: ops are added, dropped, repeated or taken from other, and choices drawn anew.
func (g Generator) Mutate(random *rand.Rand, s, other Script) Script {
	ops := slices.Clone(s.Ops[:min(len(s.Ops), 2*mostOps)])
	if len(ops) == 0 {
		return g.Generate(random)
	}
	if len(other.Ops) > 0 && random.IntN(5) == 0 {
		ops = append(ops[:1+random.IntN(len(ops))], renumbered(other.Ops[:1+random.IntN(len(other.Ops))], highestID(ops))...)
	}
	for range 1 + random.IntN(4) {
		ops = changeOne(random, ops)
	}
	a := g.newAuthor(random, highestID(ops)+1)
	if neighbour := indexed().byName[ops[random.IntN(len(ops))].Name]; neighbour != nil && a.happens(60) {
		a.theme = []string{neighbour.family.name}
	}
	insertAt := random.IntN(len(ops))
	for i, op := range ops {
		if r := a.named(op.Name); r != nil && len(a.ops) < 2*mostOps {
			a.try(op, random)
		}
		if i == insertAt {
			a.extend(1 + random.IntN(6))
		}
	}
	a.extend(max(0, fewestOps-len(a.ops)))
	a.conclude()
	return Script{renumbered(a.ops, 0)}
}

// changeOne changes one op of a list that is not empty, and never leaves it empty.
func changeOne(random *rand.Rand, ops []Op) []Op {
	i := random.IntN(len(ops))
	op := ops[i]
	switch random.IntN(6) {
	case 0:
		if len(ops) > 1 {
			return slices.Delete(ops, i, i+1)
		}
	case 1:
		op.ID = highestID(ops) + 1
		return slices.Insert(ops, i+random.IntN(len(ops)-i)+1, op)
	case 2:
		j := random.IntN(len(ops))
		ops[i], ops[j] = ops[j], ops[i]
	case 3:
		ops[i].Picks = nil
	default:
		if names := slices.Sorted(maps.Keys(op.Picks)); len(names) > 0 {
			ops[i] = op.withoutPicks(names[random.IntN(len(names))], names[random.IntN(len(names))])
		}
	}
	return ops
}

func (op Op) withoutPicks(names ...string) Op {
	op.Picks = maps.Clone(op.Picks)
	for _, name := range names {
		delete(op.Picks, name)
	}
	return op
}

func highestID(ops []Op) (highest int) {
	for _, op := range ops {
		highest = max(highest, op.ID)
	}
	return highest
}

// renumbered gives ops the IDs that follow last, and keeps what they refer to.
func renumbered(ops []Op, last int) []Op {
	keys := map[string]string{}
	for i, op := range ops {
		keys[keyOf(op.ID)] = keyOf(last + 1 + i)
	}
	result := make([]Op, len(ops))
	for i, op := range ops {
		result[i] = Op{ID: last + 1 + i, Name: op.Name, Picks: maps.Clone(op.Picks)}
		for name, choice := range op.Picks {
			if key, refers := keys[choice]; refers {
				result[i].Picks[name] = key
			}
		}
	}
	return result
}
