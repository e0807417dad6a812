package demo

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	day = 24 * time.Hour

	// With much fewer shoppers, the training has too few held-out cases to learn a ranker.
	shopperCount = 900
	shopDays     = 60
	// Every rushEvery-th shopper comes for a blanket on the last day.
	rushEvery = 12
)

// The chances of what a shopper does.
const (
	browsesOnADay     = 0.045
	staysInDepartment = 0.9
	looksAtProduct    = 0.55
	cartsEquipment    = 0.5
	cartsAddition     = 0.6
	changesMind       = 0.06
	checksOut         = 0.75
	returnsProduct    = 0.06
	buysSupplyAgain   = 0.7
)

// shopLog collects the rows of the file of events, and numbers its sessions and orders.
type shopLog struct {
	end              time.Time
	rows             [][]string
	sessions, orders int
}

// A habit is a supply that a shopper buys at intervals.
type habit struct {
	supply       product
	intervalDays int
	dueOnDay     int
}

// A shopper is a customer whose visits are being made up, day by day.
type shopper struct {
	log  *shopLog
	r    *rand.Rand
	id   string
	home department

	owns   map[string]bool
	habits []*habit

	// These describe the present visit.
	today   int
	clock   time.Time
	session string
	cart    []product
}

// shopEventsCSV returns what all shoppers did in the days before now.
func shopEventsCSV(now time.Time) []byte {
	log := &shopLog{end: now, rows: [][]string{{"user", "item", "time", "type", "value", "session", "order"}}}

	newShopper(log, 0).actAsExample()

	for number := 1; number < shopperCount; number++ {
		s := newShopper(log, number)

		for today := range shopDays {
			s.today = today
			s.spendDay(today == shopDays-1 && number%rushEvery == rushEvery-1)
		}
	}

	return encodeCSV(log.rows)
}

func newShopper(log *shopLog, number int) *shopper {
	s := &shopper{
		log:  log,
		r:    newRand(uint64(firstShopperSeed + number)),
		id:   userID(number),
		home: departments[number%len(departments)],
		owns: map[string]bool{},
	}

	// A third are regulars from before the log begins.
	if number%3 == 0 {
		for _, supply := range s.home.shelves[0].supplies {
			s.startHabit(supply)
		}
		for _, h := range s.habits {
			h.dueOnDay = s.r.IntN(h.intervalDays)
		}
	}

	return s
}

// actAsExample gives the shopper whom the docs name a history that is easy to follow. This one buys coffee and filters
// regularly, has run out of coffee, and has just put an espresso machine in the cart.
func (s *shopper) actAsExample() {
	const daysAway = 7

	for today := range shopDays - daysAway {
		s.today = today
		if s.needsSupplies() {
			s.restock()
		}
	}

	s.today = shopDays - 1
	s.startVisit()
	s.act("view", espresso.equipment[0])
	s.act("cart", espresso.equipment[0])
}

// spendDay makes up the day's visit, if there is one.
func (s *shopper) spendDay(needsBlanket bool) {
	switch {
	case needsBlanket:
		s.browse(blankets)
	case s.needsSupplies():
		s.restock()
	case s.chance(browsesOnADay):
		d := s.home
		if !s.chance(staysInDepartment) {
			d = pickUniform(s.r, departments)
		}
		s.browse(pickSkewed(s.r, d.shelves))
	}
}

func (s *shopper) needsSupplies() bool {
	return slices.ContainsFunc(s.habits, func(h *habit) bool { return h.dueOnDay <= s.today })
}

// browse is a visit to one shelf, which may end with an order.
func (s *shopper) browse(at *shelf) {
	s.startVisit()

	isEquipped := slices.ContainsFunc(at.equipment, func(p product) bool { return s.owns[p.id] })
	if !isEquipped {
		favorite := pickSkewed(s.r, at.equipment)
		for _, p := range at.equipment {
			if p != favorite && s.chance(looksAtProduct) {
				s.act("view", p)
			}
		}
		s.consider(favorite, cartsEquipment)
	}

	// Without the equipment, few buy what goes with it.
	cartChance := cartsAddition
	if !isEquipped && len(s.cart) == 0 {
		cartChance /= 4
	}

	additions := slices.Concat(at.accessories, at.supplies)
	for _, i := range s.r.Perm(len(additions)) {
		p := additions[i]
		if !s.owns[p.id] && s.chance(looksAtProduct) {
			s.consider(p, cartChance)
		}
	}

	if len(s.cart) > 0 && s.chance(checksOut) {
		s.checkOut()
	}
}

// restock is a visit for the supplies that have run out, or are about to.
func (s *shopper) restock() {
	const daysAhead = 3
	s.startVisit()

	for _, h := range s.habits {
		if h.dueOnDay > s.today+daysAhead {
			continue
		}

		s.act("cart", h.supply)
		s.cart = append(s.cart, h.supply)
		h.dueOnDay = s.today + h.intervalDays + s.r.IntN(3) - 1
	}

	s.checkOut()
}

// startVisit picks a time of the day that leaves the visit an hour, so that the last day's visits end before now.
func (s *shopper) startVisit() {
	dayStart := s.log.end.Add(-time.Duration(shopDays-s.today) * day)
	s.clock = dayStart.Add(time.Duration(s.r.IntN(23*60)) * time.Minute)

	s.log.sessions++
	s.session = "s" + strconv.Itoa(s.log.sessions)
	s.cart = nil
}

// consider views a product, and may put it in the cart.
func (s *shopper) consider(p product, cartChance float64) {
	s.act("view", p)
	if !s.chance(cartChance) {
		return
	}

	s.act("cart", p)
	if s.chance(changesMind) {
		s.act("remove_from_cart", p)
		return
	}

	s.cart = append(s.cart, p)
}

// checkOut buys what is in the cart. Some of it is returned days later, and some supplies become habits.
func (s *shopper) checkOut() {
	s.log.orders++
	order := "o" + strconv.Itoa(s.log.orders)
	s.pause()

	for _, p := range s.cart {
		s.log.add(s.id, p, s.clock, "purchase", formatMoney(p.price), s.session, order)

		isFirstPurchase := !s.owns[p.id]
		s.owns[p.id] = true

		switch {
		case p.lastsDays == 0 && s.chance(returnsProduct):
			returnedAt := s.clock.Add(time.Duration(3+s.r.IntN(6)) * day)
			s.log.add(s.id, p, returnedAt, "return", formatMoney(-p.price), "", order)
		case p.lastsDays > 0 && isFirstPurchase && s.chance(buysSupplyAgain):
			s.startHabit(p)
		}
	}
}

// startHabit has the shopper use a supply up to a fifth faster or slower than others do.
func (s *shopper) startHabit(supply product) {
	interval := supply.lastsDays * (80 + s.r.IntN(41)) / 100

	s.habits = append(s.habits, &habit{supply: supply, intervalDays: interval, dueOnDay: s.today + interval})
	s.owns[supply.id] = true
}

// act records an event of the present visit that has no value.
func (s *shopper) act(eventType string, p product) {
	s.pause()
	s.log.add(s.id, p, s.clock, eventType, "", s.session, "")
}

func (s *shopper) pause() {
	s.clock = s.clock.Add(time.Duration(10+s.r.IntN(80)) * time.Second)
}

func (s *shopper) chance(probability float64) bool {
	return s.r.Float64() < probability
}

// add records an event, unless it is yet to happen.
func (l *shopLog) add(user string, p product, at time.Time, eventType, value, session, order string) {
	if at.After(l.end) {
		return
	}

	l.rows = append(l.rows, []string{user, p.id, at.UTC().Format(time.RFC3339), eventType, value, session, order})
}
