package painless

import (
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// bitSet is a BitSet.
type bitSet struct{ bits big.Int }

func (*bitSet) Class() *Class { return classes["BitSet"] }

func checkBitIndex(i int) int {
	if i < 0 {
		Throw("IndexOutOfBoundsException", "bitIndex < 0: %d", i)
	}
	return i
}

// next returns the first place from i on that has a value, or -1.
func (b *bitSet) next(m *Machine, i int, value uint) int {
	for i = checkBitIndex(i); b.bits.Bit(i) != value; i++ {
		if i >= b.bits.BitLen() {
			return -1
		}
		if i%bits.UintSize == 0 {
			m.Spend(8)
		}
	}
	return i
}

func (b *bitSet) text(m *Machine) string {
	var places []string
	for i := b.next(m, 0, 1); i >= 0; i = b.next(m, i+1, 1) {
		m.Allocate(valueSize)
		places = append(places, strconv.Itoa(i))
	}
	return "{" + strings.Join(places, ", ") + "}"
}

type bitOperation func(result, a, b *big.Int) *big.Int

func (b *bitSet) apply(m *Machine, operation bitOperation, other *big.Int) Value {
	m.Spend(len(b.bits.Bits()) + len(other.Bits()))
	m.Allocate(max(other.BitLen()-b.bits.BitLen(), 0) / 8)
	operation(&b.bits, &b.bits, other)
	return Null
}

// onRange makes a method that takes one place, or the start and the end of several.
func onRange(operation bitOperation) Method {
	return func(m *Machine, args []Value) Value {
		from := checkBitIndex(args[1].Int())
		to := from + 1
		if len(args) > 2 {
			to = args[2].Int()
		}
		m.Spend(to / bits.UintSize)
		m.Allocate(checkBitIndex(to-from) / 8)
		mask := new(big.Int).Lsh(big.NewInt(1), uint(to-from))
		mask.Sub(mask, big.NewInt(1))
		return args[0].ref.(*bitSet).apply(m, operation, mask.Lsh(mask, uint(from)))
	}
}

func bitSetMethods() Methods {
	create := func(*Machine, []Value) Value { return Ref(new(bitSet)) }
	methods := Methods{
		"new()": create, "new(int)": create,
		"boolean get(int)":      Func2(func(b *bitSet, i int) bool { return b.bits.Bit(checkBitIndex(i)) == 1 }),
		"void clear()":          Func1(func(b *bitSet) Value { b.bits.SetInt64(0); return Null }),
		"int length()":          Func1(func(b *bitSet) int { return b.bits.BitLen() }),
		"boolean isEmpty()":     Func1(func(b *bitSet) bool { return b.bits.Sign() == 0 }),
		"int nextSetBit(int)":   Run2(func(m *Machine, b *bitSet, i int) int { return b.next(m, i, 1) }),
		"int nextClearBit(int)": Run2(func(m *Machine, b *bitSet, i int) int { return b.next(m, i, 0) }),
		"int cardinality()": Run1(func(m *Machine, b *bitSet) (n int) {
			m.Spend(len(b.bits.Bits()))
			for _, word := range b.bits.Bits() {
				n += bits.OnesCount(uint(word))
			}
			return n
		}),
		"boolean intersects(BitSet)": Run2(func(m *Machine, a, b *bitSet) bool {
			m.Spend(len(a.bits.Bits()))
			return new(big.Int).And(&a.bits, &b.bits).Sign() != 0
		}),
		"def clone()": Run1(func(m *Machine, b *bitSet) *bitSet {
			copied := new(bitSet)
			copied.apply(m, (*big.Int).Or, &b.bits)
			return copied
		}),
	}
	for name, operation := range map[string]bitOperation{"set": (*big.Int).Or, "clear": (*big.Int).AndNot, "flip": (*big.Int).Xor} {
		methods["void "+name+"(int)"], methods["void "+name+"(int,int)"] = onRange(operation), onRange(operation)
	}
	for name, operation := range map[string]bitOperation{
		"and": (*big.Int).And, "or": (*big.Int).Or, "xor": (*big.Int).Xor, "andNot": (*big.Int).AndNot,
	} {
		methods["void "+name+"(BitSet)"] = Run2(func(m *Machine, a, b *bitSet) Value { return a.apply(m, operation, &b.bits) })
	}
	return methods
}
