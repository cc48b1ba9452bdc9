package painless

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/taut-search/taut/compat"
)

var testContext = &Context{Name: "test", Returns: "def", Variables: []string{"Map params"}}

func run(source string) (Value, error) { return runWith(Compile, source) }

func runWith(compile func(string, *Context) (*Program, error), source string) (Value, error) {
	p, err := compile(source, testContext)
	if err != nil {
		return Null, err
	}
	params, _ := ParseJSON([]byte(`{"n":7,"big":5000000000,"huge":18446744073709551615,"o":{"p":[1,null]}}`))
	m := p.NewMachine(nil)
	m.Set(0, params)
	return m.Run()
}

// TestFiles runs each line of testdata as a script. "run" prints its result and
// class, "json" its result as JSON, and "error" the whole error. "expression" is "run" for that language.
// After "print" a line sets a formatter f, which prints each kind of date. After "read" it also sets a text s, which f reads as each kind.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) (out string) {
			for source := range strings.SplitSeq(d.Input, "\n") {
				out += show(d.Cmd, source) + "\n"
			}
			return out
		})
	})
}

// dateTrials returns the end of a script that lists some results, with a dash for each that throws.
func dateTrials(command string) string {
	form, items := "f.format(%s)", []string{
		"ZonedDateTime.parse('2021-08-03T01:02:03.120+02:00[Europe/Paris]')", "ZonedDateTime.parse('2021-01-03T13:02:00Z')",
		"OffsetDateTime.parse('2021-08-03T01:02-05:30')", "Instant.ofEpochMilli(1500)", "LocalDateTime.of(2021,8,3,1,2)",
		"LocalDate.of(2021,8,3)", "LocalTime.of(1,2,3,400)", "OffsetTime.parse('10:15+01:00')", "YearMonth.of(2021,8)", "Year.of(2021)",
		"MonthDay.of(2,29)", "Month.MAY",
	}
	if command == "read" {
		form = "%s.from(f.parse(s))"
		items = strings.Fields("Instant ZonedDateTime OffsetDateTime LocalDateTime LocalDate LocalTime OffsetTime YearMonth")
	} else if command != "print" {
		return ""
	}
	script := "def results = [];"
	for _, item := range items {
		script += "try { results.add(" + fmt.Sprintf(form, item) + ") } catch (DateTimeException e) { results.add('-') }"
	}
	return script + "return results"
}

func show(command, source string) (text string) {
	compile := Compile
	if command == "expression" {
		compile = CompileExpression
	}
	v, err := runWith(compile, source+dateTrials(command))
	switch {
	case err != nil && command == "error":
		return string(compat.AsError(err).AppendJSON(nil))
	case err != nil:
		return strings.TrimPrefix(err.Error(), "script_exception: ")
	case command == "json":
		var data []byte
		data, err = AppendJSON(nil, v)
		text = string(data)
	default:
		err = Guard(func(m *Machine) { text = m.ToString(v) + " : " + v.TypeName() })
	}
	if err != nil {
		return err.Error()
	}
	return text
}

func TestDeclarationsNameKnownTypes(t *testing.T) {
	for _, class := range classes {
		for _, methods := range class.declared {
			for declaration := range methods() {
				head, list, _ := strings.Cut(strings.TrimPrefix(declaration, "static "), "(")
				names := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",?)", r) })
				if returns, _, ok := strings.Cut(head, " "); ok {
					names = append(names, returns)
				}
				for _, name := range names {
					if Type(name) == nil {
						t.Errorf("%s: %s names no type in %q", class, name, declaration)
					}
				}
			}
		}
	}
}

// TestLibraryOnlyThrows calls every method with arguments of every sort. Whatever
// goes wrong must be an exception of the script, never a panic of Go's.
func TestLibraryOnlyThrows(t *testing.T) {
	const samples = `[null, true, (char) 'a', -1, 0, 2, 40, 9223372036854775807L, 1.5, 1.5f, (byte) 1, (short) 1, '', 'aé😀', '%s%d', params.huge, [], [2, 1], ['a', null],
		[:], ['a': 1], new TreeMap(), new TreeSet([1]), new HashSet([1]), new LinkedList(), ['a': 1].entrySet(), ['a': 1].entrySet().iterator().next(), new int[1],
		new byte[2], [1].iterator(), [1, 2].stream(), IntStream.range(0, 2), LongStream.range(0, 2), [1].stream().mapToDouble(x -> x), Optional.of(1), Optional.empty(),
		Collectors.toList(), Function.identity(), Comparator.naturalOrder(), /(a)|b/, /a/.matcher('a'), new StringBuilder('ab'), Locale.US, Instant.EPOCH,
		Instant.EPOCH.atZone(ZoneId.of('Asia/Tokyo')), OffsetDateTime.parse('2020-01-01T00:00+01:00'), LocalDate.of(2020, 1, 31), LocalDateTime.of(2020, 1, 1, 0, 0),
		ZoneOffset.UTC, Duration.ofDays(1), ChronoUnit.DAYS, ChronoUnit.NANOS, ChronoField.YEAR, ChronoField.EPOCH_DAY, Month.MAY, DayOfWeek.MONDAY, TextStyle.FULL,
		DateTimeFormatter.ISO_DATE_TIME, new Date(0), new SimpleDateFormat('y'), new Random(1), Base64.getEncoder(), new StringTokenizer('a'), new Exception(),
		new BigDecimal('-2.50'), BigDecimal.ZERO, new BigDecimal('1e2000000000'), BigInteger.TEN, BigInteger.ZERO, RoundingMode.UP, MathContext.DECIMAL32, LocalTime.NOON,
		OffsetTime.parse('01:02+03:00'), YearMonth.of(2020, 2), Year.of(2021), MonthDay.of(2, 29), Period.of(1, 2, 3), TemporalAdjusters.lastDayOfMonth(), WeekFields.ISO,
		ZoneId.of('CET').getRules(), new GregorianCalendar(2020, 0, 31), new DecimalFormat('0.0E0'), new DecimalFormat('#,##0.00%'), new DecimalFormatSymbols(),
		new StringJoiner(','), Normalizer.Form.NFD, new CIDR('10.0.0.0/8'), new DateTimeFormatterBuilder(), new SimpleDateFormat('EEE MMMd ahz'),
		TimeZone.getTimeZone('PST'), DateTimeFormatter.ISO_DATE.parse('2020-01-01'), ResolverStyle.LENIENT, SignStyle.NORMAL, new PriorityQueue(), new BitSet(),
		IntStream.range(0, 2).summaryStatistics(), UUID.randomUUID(), '%tc%<tQ', Collator.getInstance(), '{0}{1,choice,0#a|1<{0,date,y}}', new def[] {1, 2}]`
	program, err := Compile(samples, testContext)
	if err != nil {
		t.Fatal(err)
	}
	random, maker := rand.New(rand.NewPCG(1, 1)), program.NewMachine(nil)
	maker.Set(0, must(ParseJSON([]byte(`{"huge":18446744073709551615}`))))
	for _, class := range classes {
		for key, method := range class.members() {
			values := must(maker.Run()).List().Values
			suiting := func(wanted *Class) Value {
				fitting := slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
					return v.IsNull() || !v.Class().extends(wanted) && !widens(v.kind, wanted.primitive)
				})
				return append(fitting, Null)[random.IntN(max(len(fitting), 1))]
			}
			for range 4 * (1 + 2*len(method.parameters)) {
				var args []Value
				if !key.static {
					args = append(args, suiting(class))
				}
				skip := len(args)
				for _, p := range method.parameters {
					args = append(args, suiting(p.class))
					if p.nullable && random.IntN(3) == 0 {
						args[len(args)-1] = Null
					}
				}
				if key.static || !args[0].IsNull() {
					try(t, fmt.Sprint(class, ".", key.name), func(m *Machine) { m.ToString(method.invoke(m, args, skip)) })
				}
			}
		}
	}
}

func must(v Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return v
}

func try(t *testing.T, name string, call func(*Machine)) {
	defer func() {
		if failure := recover(); failure != nil {
			t.Errorf("%s: %v", name, failure)
		}
	}()
	_ = Guard(call)
}

func TestMapAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, class := range []*Class{hashMapClass, linkedMapClass, treeMapClass} {
		ours, theirs := &Map{class: class}, map[string]int{}
		for step := range 20_000 {
			key := fmt.Sprint(random.IntN(1 + step/100))
			v, found := ours.Get(key)
			if want, there := theirs[key]; found != there || v.Int() != want || ours.Len() != len(theirs) {
				t.Fatalf("%s, step %d: key %s gives %d, %v", class, step, key, v.Int(), found)
			}
			switch choice := random.IntN(50); {
			case choice == 0:
				for key, v := range ours.All() {
					if theirs[key] != v.Int() {
						t.Fatalf("%s, step %d: a loop found %s", class, step, key)
					}
				}
			case choice < 22:
				ours.Remove(key)
				delete(theirs, key)
			default:
				ours.Put(key, Int(step))
				theirs[key] = step
			}
		}
	}
}

func TestArithmeticDoesNotAllocate(t *testing.T) {
	p, err := Compile(
		`double f(def x) { return Math.log(2 + x) } def sum = 0.0; for (int i = 0; i < 9; i++) { sum += f(i) * 'ab'.length() } sum`,
		testContext)
	if err != nil {
		t.Fatal(err)
	}
	m := p.NewMachine(nil)
	if allocations := testing.AllocsPerRun(10, func() { must(m.Run()) }); allocations > 0 {
		t.Errorf("%v allocations in a run", allocations)
	}
}

func FuzzScript(f *testing.F) {
	text, err := os.ReadFile("testdata/language")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := run(source); err != nil && !compat.IsType(err, "script_exception") {
			t.Error(err)
		}
	})
}

func FuzzExpression(f *testing.F) {
	f.Add("n > 3 && !(n == 8) ? max(7 % 4, .5e1) : ~0x1F >>> doc['a'].date.getYear()")
	f.Fuzz(func(_ *testing.T, source string) { _, _ = runWith(CompileExpression, source) }) // it must not panic
}
