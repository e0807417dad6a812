package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

// extremeFiles are made-up files for each route of uploads. Most are small, but make much work under some settings.
var extremeFiles = map[string][]func() []byte{
	"ratings": {oneHugeRater, denseRatings, sparseRatings},
	"events":  {fullBaskets, oneRestlessViewer, manyWindows},
	"texts": {
		madeUp("", 200_000, func(r *rand.Rand, _ int) string { return fmt.Sprint("w", r.IntN(1+r.IntN(20_000)), " ") }),
		madeUp("", 300_000, func(_ *rand.Rand, n int) string { return fmt.Sprint("w", n, " ") }),
		madeUp("", 100_000, func(r *rand.Rand, _ int) string { return fmt.Sprint("w0 w", r.IntN(9), ".\n\n") }),
	},
	"items": {
		madeUp("item,title\n", 30, func(_ *rand.Rand, n int) string {
			return fmt.Sprint("i", n, ",", strings.Repeat("<", 200_000), "\n")
		}),
		madeUp("item,title,categories,price,brand\n", 50_000, func(r *rand.Rand, n int) string {
			return fmt.Sprintf("i%d,Item %d,c0|c%d|c%d,%d,b%d\n", n, n, r.IntN(10), n, r.IntN(100), r.IntN(3))
		}),
	},
	"restaurants": {
		madeUp(dishHeader, 60_000, func(r *rand.Rand, n int) string { return dish(r, n, n) }),
		madeUp(dishHeader, 60_000, func(r *rand.Rand, n int) string { return dish(r, 0, n) }),
	},
}

var (
	oneHugeRater = madeUp("user,item\n", 32_000, func(r *rand.Rand, n int) string {
		if n < 30_000 {
			return fmt.Sprint("u0,i", n, "\n")
		}
		return fmt.Sprint("u", n%200, ",i", r.IntN(100), "\n")
	})
	denseRatings = madeUp("user,item,rating\n", 100_000, func(r *rand.Rand, n int) string {
		return fmt.Sprint("u", n/500, ",i", r.IntN(3000), ",", r.IntN(6), "\n")
	})
	sparseRatings = madeUp("user,item\n", 100_000, func(r *rand.Rand, n int) string {
		return fmt.Sprint("u", n/4, ",i", r.IntN(1+r.IntN(50_000)), "\n")
	})

	// fullBaskets has 37 million pairs under the default settings.
	fullBaskets = madeUp("user,item\n", 150_000, func(r *rand.Rand, n int) string {
		return fmt.Sprint("u", n/500, ",i", r.IntN(100_000), "\n")
	})
	oneRestlessViewer = madeUp("user,item\n", 20_000, func(_ *rand.Rand, n int) string {
		return fmt.Sprint("u0,i", n, "\n")
	})
	manyWindows = madeUp("user,item,time\n", 80_000, func(r *rand.Rand, n int) string {
		return fmt.Sprint("u", r.IntN(20), ",i", r.IntN(1+r.IntN(2000)), ",", 1_700_000_000+n, "\n")
	})
)

const dishHeader = "restaurant_id,restaurant_name,dish_id,dish_name,price,monthly_sales,rating\n"

func dish(r *rand.Rand, restaurant, n int) string {
	return fmt.Sprintf("r%d,Place %d,d%d,Dish %d,9.5,%d,%d\n", restaurant, restaurant, n, n, r.IntN(100), 1+r.IntN(5))
}

// madeUp returns a function that gives a file of a header and that many parts, and always the same one.
func madeUp(header string, parts int, part func(r *rand.Rand, n int) string) func() []byte {
	return sync.OnceValue(func() []byte {
		random := rand.New(rand.NewPCG(1, 0))

		file := []byte(header)
		for n := range parts {
			file = append(file, part(random, n)...)
		}

		return file
	})
}
