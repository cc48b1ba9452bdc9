package painless

import "slices"

// priorityQueue is a binary heap that is laid out as Java's, since a loop shows the layout.
type priorityQueue struct {
	items []Value
	order *closure
}

func (*priorityQueue) Class() *Class            { return classes["PriorityQueue"] }
func (q *priorityQueue) Len() int               { return len(q.items) }
func (q *priorityQueue) Items(*Machine) []Value { return q.items }

func (q *priorityQueue) add(m *Machine, v Value) bool {
	if v.IsNull() {
		throwNull()
	}
	m.Allocate(2 * valueSize)
	q.items = append(q.items, v)
	heap := q.items // a comparator may change the queue
	for i := len(heap) - 1; i > 0 && q.order.compare(m, heap[i], heap[(i-1)/2]) < 0; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
	return true
}

func (q *priorityQueue) siftDown(m *Machine, heap []Value, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && q.order.compare(m, heap[child], heap[child+1]) > 0 {
			child++
		}
		if q.order.compare(m, heap[i], heap[child]) <= 0 {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func (q *priorityQueue) removeFirst(m *Machine) {
	last := len(q.items) - 1
	q.items[0] = q.items[last]
	q.items = q.items[:last]
	q.siftDown(m, q.items, 0)
}

func (q *priorityQueue) removeWhere(m *Machine, remove func(i int, v Value) bool) bool {
	all := slices.Clone(m.visit(q))
	kept := all[:0]
	for i, v := range all {
		if !remove(i, v) {
			kept = append(kept, v)
		}
	}
	q.items = kept
	for i := len(kept)/2 - 1; i >= 0; i-- {
		q.siftDown(m, kept, i)
	}
	return len(kept) < len(all)
}

func priorityQueueMethods() Methods {
	return Methods{
		"new()":         func(*Machine, []Value) Value { return Ref(new(priorityQueue)) },
		"new(Function)": Func1(func(order *closure) *priorityQueue { return &priorityQueue{order: order} }),
	}
}

// queueMethods work on a priorityQueue or a List.
func queueMethods() Methods {
	// head gives the first item. Without one it gives null, or throws if it must have one.
	head := func(remove, must bool) Method {
		return Run1(func(m *Machine, c Collection) Value {
			if c.Len() == 0 && must {
				Throw("NoSuchElementException", "the queue is empty")
			}
			if c.Len() == 0 {
				return Null
			}
			first := c.Items(m)[0]
			if q, isHeap := c.(*priorityQueue); remove && isHeap {
				q.removeFirst(m)
			} else if remove {
				c.(*List).removeAt(m, 0)
			}
			return first
		})
	}
	return Methods{
		"boolean offer(def)": Run2(func(m *Machine, c mutableCollection, v Value) bool { return c.add(m, v) }),
		"def peek()":         head(false, false), "def element()": head(false, true),
		"def poll()": head(true, false), "def remove()": head(true, true),
	}
}
