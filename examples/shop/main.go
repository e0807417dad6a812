// Command shop is a small storefront that shows covisit's lists. docs/shop.md walks through it.
//
//	covisit serve --demo --cors-origin http://127.0.0.1:8081
//	go run ./examples/shop
//
// The pages are in the folder static, where recommendations.js has all their dealings with covisit. Those of the
// backend are in covisit.go. shop.go stands in for what a real shop has already: products, logins and orders.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	var c config
	listen := flag.String("listen", "127.0.0.1:8081", "the address to serve the shop on")
	flag.StringVar(&c.Server, "covisit", "http://127.0.0.1:8080", "covisit's URL")
	flag.StringVar(&c.Dataset, "dataset", "made-up-shop", "the dataset, which needs the public scenarios home, product and cart")
	flag.StringVar(&c.PublicKey, "public-key", "", "a key of the role public, if covisit has keys; put one of the role write in COVISIT_KEY")
	flag.Parse()
	c.WriteKey = os.Getenv("COVISIT_KEY")

	if err := run(context.Background(), *listen, c); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string, c config) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	origin := "http://" + address
	handler, err := newShop(ctx, c, origin)
	if err != nil {
		return fmt.Errorf("%w\nFor the demo, start covisit with: covisit serve --demo --cors-origin %s", err, origin)
	}

	log.Println("the shop is open at", origin)
	server := &http.Server{Handler: handler, ReadTimeout: time.Minute}
	return server.Serve(listener)
}
