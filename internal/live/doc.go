// Package live counts which items are played together in a stream of events, and ranks the live lists from those
// counts: related items, trending and rising items, and a user's up next. It does no I/O. Start at [Counter.Add] and
// [Reader].
//
// # Windows, baskets and the horizon
//
// An event says that a user played an item at some second. Time is cut into windows of equal length, and an event
// belongs to the window that holds its own time, whenever it arrives. A basket is the set of items that one user
// played in one window, and two items are "together" once for each basket that holds both.
//
// Only recent windows count. They are called the horizon, which ends with the window of the newest event. With
// windows of 10 seconds, a horizon of 30, and the newest event at second 104:
//
//	 70..79 | 80..89   90..99   100..109
//	expired | <------ horizon ------->
//
// An event at second 85 still counts, and one at 75 is ignored. One at 110 moves the horizon on, and the window of
// 80..89 expires. The clock plays no part, so the answers depend only on which events were given, and never on their
// order. Every ranking breaks ties by item ID, bytewise.
//
// # Lazy expiry
//
// When a window expires, all that it added to the counts must be subtracted. A basket of n items made n(n-1)/2 pairs,
// so subtracting a whole window at once would stall readers and writers. It is done in two phases (expiry.go):
//
//  1. At once, the window leaves the cheap totals, such as each item's plays. Each of its items notes which expired
//     baskets it is in.
//  2. Later, it is tidied away: its pairs are subtracted and its memory is freed, a little with each Add and more
//     with each Tidy.
//
// Between the two, the stored pair counts are too high. A read therefore copies an item's counts and takes the
// item's expired baskets off the copy (appendPartners), so that answers are exact at every moment.
//
// # Storage
//
// A counter holds millions of small records that come and go without end. They live in slabs (slab.go), refer to one
// another by 32-bit ids rather than by pointers, and are indexed by hash tables that shrink (table.go). That gives
// the garbage collector little to scan, and gives memory back after a spike.
//
// The pairs take nearly all of it. A pair that too few baskets hold to be listed is 8 bytes in one table for all items
// (rarepairs.go). From then on it is in a table of each of its two items instead, which is all that a read scans.
// A [Supervisor] is asked before the counter grows.
package live
