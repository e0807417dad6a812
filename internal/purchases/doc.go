// Package purchases has the mathematics behind the lists of what is bought together, and of what a user is due to buy
// again. It does no I/O. [Count] makes a [Model] from the events of a training.
//
// # Purchases and orders
//
// A purchase is an event of a purchase type that is not negative. An order is a set of items that one user purchased:
//
//   - under one order number;
//   - or, of the purchases without that, in one session;
//   - or, of those with neither, in one run of the user's events, of any type, with no pause as long as the session gap.
//
// A model keeps the orders without their users and times, sorted by their contents. So it does not even show which
// orders are one user's.
//
// # Files
//
//	orders.go    one user's events to orders
//	count.go     all users' orders to a model
//	habits.go    how often, and how likely, each item is bought again
//	encoding.go  a model as bytes
//	together.go  the items that share orders with one item, or with several
//	again.go     the items that a user is due to buy again
package purchases
