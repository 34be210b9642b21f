// Command prebuild compiles the virtual GPU into the given cache and prints its path, for scripts/package.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: prebuild CACHE")
	}
	library, err := virtualgpu.Library(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(library)
}
