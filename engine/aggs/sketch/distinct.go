package sketch

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// HashTerm hashes a term for a Distinct.
func HashTerm(term []byte) uint64 { return xxhash.Sum64(term) }

// HashNumber hashes a number for a Distinct. No two share a hash.
func HashNumber(n int64) uint64 {
	z := uint64(n) + 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// Distinct counts distinct hashes: exactly while they are few, and then as a
// HyperLogLog. The zero value is empty. All that are merged must share a Precision.
type Distinct struct {
	Slots     []uint64 // open addressing; 0 is free
	Used      int
	Registers []uint8 // replace the slots
}

// Precision is the logarithm of the number of registers.
type Precision uint8

// PrecisionFor returns the least Precision that counts so many exactly, up to a limit.
func PrecisionFor(threshold int64) Precision {
	p := Precision(4)
	for p < 18 && int64(p.exactUpTo()) < threshold {
		p++
	}
	return p
}

func (p Precision) exactUpTo() int { return 3 << p / 16 }

// Size returns the bytes that the Distinct, which may be nil, points to.
func (d *Distinct) Size() int {
	if d == nil {
		return 0
	}
	return 8*len(d.Slots) + len(d.Registers)
}

// Add adds a hash. It calls reserve before it takes more memory.
func (d *Distinct) Add(hash uint64, p Precision, reserve func(bytes int) error) error {
	if d.Registers != nil {
		d.Register(hash, p)
		return nil
	}
	hash = max(hash, 1)
	if len(d.Slots) > 0 && *d.slot(hash) == hash {
		return nil
	}
	if 2*d.Used >= len(d.Slots) || d.Used >= p.exactUpTo() {
		if err := d.expand(d.Used >= p.exactUpTo(), p, reserve); err != nil {
			return err
		}
		return d.Add(hash, p, reserve)
	}
	*d.slot(hash) = hash
	d.Used++
	return nil
}

// AddNumbers is Add for the hash of each number.
func (d *Distinct) AddNumbers(numbers []int64, p Precision, reserve func(bytes int) error) error {
	for ; len(numbers) > 0 && d.Registers == nil; numbers = numbers[1:] {
		if hash := HashNumber(numbers[0]); len(d.Slots) == 0 || d.Slots[hash&uint64(len(d.Slots)-1)] != max(hash, 1) {
			if err := d.Add(hash, p, reserve); err != nil {
				return err
			}
		}
	}
	for _, n := range numbers {
		d.Register(HashNumber(n), p)
	}
	return nil
}

func (d *Distinct) slot(hash uint64) *uint64 {
	for i, mask := hash, uint64(len(d.Slots)-1); ; i++ {
		if slot := &d.Slots[i&mask]; *slot == hash || *slot == 0 {
			return slot
		}
	}
}

// Register is Add for a Distinct that has Registers.
func (d *Distinct) Register(hash uint64, p Precision) {
	r := &d.Registers[hash>>((64-p)&63)]
	*r = uint8(max(int(*r), bits.LeadingZeros64(hash<<(p&63)|1<<((p-1)&63))+1))
}

// expand adds slots, or replaces them by registers. A set that is no longer small grows faster, as it will likely go on.
func (d *Distinct) expand(toRegisters bool, p Precision, reserve func(bytes int) error) error {
	old, slots := d.Slots, max(4, 2*len(d.Slots))
	if small := 64; len(old) >= small && len(old) < p.exactUpTo() {
		slots *= 2
	}
	if toRegisters {
		if err := reserve(1 << p); err != nil {
			return err
		}
		*d = Distinct{Registers: make([]uint8, 1<<p)}
	} else {
		if err := reserve(8 * (slots - len(old))); err != nil {
			return err
		}
		*d = Distinct{Slots: make([]uint64, slots)}
	}
	used := 0
	for _, hash := range old {
		old[used] = hash
		used += oneIf(hash != 0)
	}
	for _, hash := range old[:used] {
		if toRegisters {
			d.Register(hash, p)
		} else {
			*d.slot(hash) = hash
			d.Used++
		}
	}
	return nil
}

// Merge adds the hashes of another, which may be nil.
func (d *Distinct) Merge(other *Distinct, p Precision, reserve func(bytes int) error) error {
	if other == nil {
		return nil
	}
	if other.Registers != nil && d.Registers == nil {
		if err := d.expand(true, p, reserve); err != nil {
			return err
		}
	}
	for i, r := range other.Registers {
		d.Registers[i] = max(d.Registers[i], r)
	}
	for _, hash := range other.Slots {
		if hash != 0 {
			if err := d.Add(hash, p, reserve); err != nil {
				return err
			}
		}
	}
	return nil
}

// Count returns the number of hashes. The estimate is Ertl's, from "New
// cardinality estimation algorithms for HyperLogLog sketches", and has no bias
// to correct. Its term for full registers is left out, as 64 bits never fill one.
func (d *Distinct) Count() int64 {
	if d.Registers == nil {
		return int64(d.Used)
	}
	var counts [65]int
	for _, r := range d.Registers {
		counts[r]++
	}
	m, sum := float64(len(d.Registers)), 0.0
	for k := len(counts) - 1; k > 0; k-- {
		sum = (sum + float64(counts[k])) / 2
	}
	power := float64(counts[0]) / m
	sigma := power
	for weight := 1.0; power > 0 && power < 1; weight *= 2 {
		power *= power
		sigma += power * weight
	}
	return int64(math.Round(m * m / (2 * math.Ln2) / (sum + m*sigma)))
}
