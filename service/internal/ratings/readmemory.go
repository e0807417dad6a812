package ratings

import (
	"context"
	"fmt"
	"runtime"

	"github.com/covisit/covisit/internal/gate"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
)

const (
	// unreservedRead is what a request may take without a reservation, so that an ordinary one never waits for memory.
	unreservedRead = 512 << 10
	// largeRead is the size from which a request must wait for its turn.
	largeRead = 4 << 20
	// shortHistoryBytes is the most that the store reads of one user's ratings before their size is known. It must
	// equal maxShortBytes there, which is not exported because that would make it a promise.
	shortHistoryBytes = 256 << 10

	// rankedRowBytes is what each row takes, up to the end of the page, while a list is made: in the selection of the
	// best, as a candidate, as a row, and in the set of those that a later source must not repeat.
	rankedRowBytes = 150
	// answerRowBytes is the size of a row of an answer, and reasonsBytes that of its explanation.
	answerRowBytes = 104
	reasonsBytes   = itemlist.MaxReasons * 40
	// cartItemBytes is what an item of a cart takes: twice as a rating, and once in a history.
	cartItemBytes = 2*48 + historyItemBytes
	// historyItemBytes is what a rating takes in a history.
	historyItemBytes = 4 + bytesPerScored
)

// largeReads lets a few large reads run for each core. More would finish no sooner, and while they waited for a core
// their reservations would evict the very results that they read. The cores are the process's, and so is the gate.
var largeReads = gate.New(4*runtime.GOMAXPROCS(0), 3*runtime.GOMAXPROCS(0))

// readMemory counts the memory of one request, besides that of scoring, and reserves it once it is much.
type readMemory struct {
	budget          *memory.Budget
	dataset, remedy string

	// bytes is what the request takes while it works, and answer what lasts until the answer has been sent.
	bytes, answer int64
	reservation   *memory.Reservation
	// leave ends the request's turn among the large reads. It is nil until the request has one.
	leave func()
}

// newReadMemory returns the count for a request, which must call its method end.
func (s *Service) newReadMemory(dataset string, page paging.Page) *readMemory {
	r := &readMemory{budget: s.budget, dataset: dataset}
	if page.Offset > paging.MaxLimit {
		r.remedy = "Lower offset"
	}

	return r
}

// add counts that many bytes more.
func (r *readMemory) add(ctx context.Context, bytes int64) error {
	if err := r.reserve(ctx, r.bytes+bytes+r.answer); err != nil {
		return err
	}
	r.bytes += bytes

	return nil
}

// setAnswer counts an answer of that many bytes. That of a single list is too small to need it, but for the
// properties, which the list counts.
func (r *readMemory) setAnswer(ctx context.Context, bytes int64) error {
	if err := r.reserve(ctx, r.bytes+bytes); err != nil {
		return err
	}
	r.answer = bytes

	return nil
}

func (r *readMemory) reserve(ctx context.Context, total int64) error {
	if total > largeRead {
		if err := r.takeTurn(ctx); err != nil {
			return err
		}
	}

	if r.reservation == nil {
		if total <= unreservedRead {
			return nil
		}
		r.reservation = r.budget.NewReservation("Answering the request", r.remedy)
	}

	return r.reservation.Resize(ctx, total)
}

// takeTurn waits for the request's turn among the large reads, unless it has one.
func (r *readMemory) takeTurn(ctx context.Context) error {
	if r.leave != nil {
		return nil
	}

	leave, err := largeReads.Enter(ctx, r.dataset)
	if err != nil {
		return fmt.Errorf("wait for other large reads: %w", err)
	}
	r.leave = leave

	return nil
}

// shrinkTo goes back to an earlier count of bytes.
func (r *readMemory) shrinkTo(bytes int64) {
	r.bytes = bytes
	if r.reservation != nil {
		r.reservation.TryResize(bytes + r.answer)
	}
}

// end gives the memory back, but for that of the answer.
func (r *readMemory) end(ctx context.Context) {
	r.shrinkTo(0)
	if r.reservation != nil {
		r.reservation.ReleaseAfterRequest(ctx)
	}

	if r.leave != nil {
		r.leave()
	}
}

// rankingBytes returns what it takes to make a page of a list of so many items.
func rankingBytes(page paging.Page, items int) int64 {
	return rankedRowBytes * int64(min(paging.End(page), items))
}

// exportMemory is the reservation of an export. That reuses its buffers, so it needs the most that any one user or
// item has needed.
type exportMemory struct {
	reservation *memory.Reservation
	// fixed is what the export takes from the start.
	fixed, reserved int64
}

// newExportMemory returns the memory of an export, whose reservation the caller must release.
func (s *Service) newExportMemory(remedy string) *exportMemory {
	return &exportMemory{reservation: s.budget.NewReservation("Exporting the table", remedy)}
}

// need makes room for a user or an item that takes so many bytes.
func (e *exportMemory) need(ctx context.Context, bytes int64) error {
	total := e.fixed + bytes
	if total <= max(e.reserved, unreservedRead) {
		return nil
	}

	if err := e.reservation.Resize(ctx, total); err != nil {
		return err
	}
	e.reserved = total

	return nil
}
