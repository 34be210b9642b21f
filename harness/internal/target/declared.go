package target

import (
	"context"
	"fmt"
	"sync"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// declaredNames holds the names in one runtime's headers, which all its cells share.
type declaredNames struct {
	sync.Mutex
	read   bool
	packed string
}

// recordDeclared records the names in the runtime's headers. Only a runtime's first cell reads them.
// Headers that cannot be read leave the names unknown, and do not keep any case from running.
func (c *Cell) recordDeclared(ctx context.Context) {
	entry, _ := c.Rig.declared.LoadOrStore(c.Runtime.Source()+" "+c.Record.Library, &declaredNames{})
	names := entry.(*declaredNames)
	names.Lock()
	defer names.Unlock()
	if !names.read {
		reply, err := c.Session.Ask(ctx, wire.Request{Declared: true})
		if err != nil && ctx.Err() == nil {
			c.Rig.Notify(fmt.Sprintf(
				"warning: the names in the headers of %s stay unknown: %v", c.Runtime.Source(), err))
		}
		names.read, names.packed = true, reply.Declared
	}
	c.Record.Declared = names.packed
}
