package differential

import (
	"fmt"
	"strings"
)

// A generated program declares a variable of each type, changes them in a few
// statements, and returns some expressions. Most programs are valid.

func noIndex(*generator) index { return index{Mapping: "{}", Documents: []string{"{}"}} }

func painlessRequest(g *generator) request {
	source := "def r = []; "
	if g.IntN(4) == 0 {
		source = "int f(int a, def b) { if (a <= 0) { return b.toString().length(); } return f(a - 1, b) + a; } " +
			source + "r.add(f(3, " + g.anyLiteral() + ")); "
	}
	source += fmt.Sprintf(
		"int i = %s; long l = %sL; double d = %s; float x = %sf; byte b = (byte) %s; short h = 300; char c = (char) 'k'; def v = %s; ",
		g.intLiteral(), g.intLiteral(), g.decimal(), g.decimal(), g.intLiteral(), g.numberLiteral())
	source += fmt.Sprintf("String s = %s; List a = [3, 1, 2, 3]; Map m = ['one': 1, 'two': 2, 'k%s': 3]; int[] z = new int[3]; ",
		g.stringLiteral(), g.number(0, 99))
	source += fmt.Sprintf("ZonedDateTime t = ZonedDateTime.parse('2024-%s').withZoneSameInstant(ZoneId.of(%s)); ",
		pick(g, "03-31T00:30:00Z", "01-31T23:59:59.120Z", "10-27T00:30:05+02:00", "02-29T12:00:00Z"),
		pick(g, "'Europe/Paris'", "'Z'", "'UTC'", "'-05:30'"))
	if g.IntN(2) == 0 {
		source += strings.Join(g.several(1, 3, func() string { return g.statement(1) }), " ") +
			" r.addAll([i, l, d, x, b, h, (int) c, v, s, a, m, z[1]]); "
	}
	source += "r.add(" + g.anyExpression(g.IntN(4)) + "); return r"
	return request{
		"/_scripts/painless/_execute", named("script", member("source", quote(source)),
			`"params":{"n":7,"big":5000000000,"f":1.5,"o":{"p":[1,null]}}`),
	}
}

func (g *generator) intLiteral() string {
	return pick(g, g.number(0, 9), g.number(-300, 300), g.number(-9, 9), "2147483647", "0x1A", "017")
}

func (g *generator) numberLiteral() string {
	return pick(g, g.intLiteral(), g.intLiteral(), g.intLiteral()+"L", g.decimal(), g.decimal()+"f", "1e10", "0.1")
}

func (g *generator) stringLiteral() string {
	return pick(g, "'quick brown fox'", "''", `"Café é"`, "' a,b,,c, '", "'12'", "'x'", "'1.50'", `'it\'s'`)
}

func (g *generator) anyLiteral() string {
	return pick(g, g.numberLiteral(), g.stringLiteral(), "true", "[1, 'a']")
}

// fill replaces each placeholder with an expression: #I int, #W whole, #N number, #B boolean, #S string, #L list, #T time, #A any.
func (g *generator) fill(depth int, templates ...string) string {
	kinds := map[byte]func(int) string{
		'I': g.intExpression, 'W': g.wholeExpression, 'N': g.numberExpression, 'B': g.boolExpression,
		'S': g.stringExpression, 'L': g.listExpression, 'T': g.timeExpression, 'A': g.anyExpression,
	}
	parts := strings.Split(pick(g, templates...), "#")
	for i := 1; i < len(parts); i++ {
		parts[i] = kinds[parts[i][0]](g.IntN(max(depth, 1))) + parts[i][1:]
	}
	return strings.Join(parts, "")
}

func (g *generator) anyExpression(depth int) string {
	return g.fill(depth+1, "#N", "#N", "#W", "#B", "#S", "#S", "#L", "#T", "#I", "(#B ? #A : #A)", "params.o?.p[1]?.q ?: #S", "params.o.p",
		"#L.stream().collect(Collectors.groupingBy(e -> e % 2, Collectors.counting()))", "new HashSet([#S, #S, #I, 'zz'])",
		"[#S: #A, #I: null]",
		"#L.stream().mapToInt(e -> e).average().orElse(0)", "Duration.between(#T, #T)", "#T.toInstant()", "#T.toLocalDate()",
		"#T.getDayOfWeek()", "#T.toLocalDateTime()", "#L.groupBy(e -> e > 1)", "m.entrySet()", "m.values()",
		"Integer.parseInt(#S)", "Double.parseDouble(#S)")
}

func (g *generator) intExpression(depth int) string {
	if depth == 0 {
		return pick(g, g.number(0, 3), g.intLiteral(), "i", "i")
	}
	return g.fill(depth, "(#I + #I)", "(#I * #I)", "(#I - b)", "((int) #N)", "#S.length()", "#S.indexOf(#S)",
		"#S.lastIndexOf('o')", "#L.size()", "#S.hashCode()",
		"#S.compareTo(#S)", "#L.hashCode()", "Integer.max(#I, #I)", "#L.indexOf(#I)", "#T.getHour()", "#T.getDayOfYear()",
		"#T.getMonthValue()",
		"#T.getDayOfWeek().getValue()", "#L.stream().mapToInt(e -> e * e).sum()", "Double.compare(#N, #N)",
		"Long.bitCount(#W)", "new Random(#W).nextInt(100)")
}

func (g *generator) wholeExpression(depth int) string {
	if depth == 0 {
		return pick(g, g.intLiteral(), g.intLiteral()+"L", "i", "l", "b", "h", "c", "params.n", "params.big", "a[0]", "a[-1]", "m.two")
	}
	return g.fill(depth, "#I", "(#W "+pick(g, strings.Fields("+ - * / % & | ^ << >> >>>")...)+" #W)",
		"(#W "+pick(g, "+", "*", "&", "<<")+" #W)", "(~#W)", "(- #W)",
		"(("+pick(g, "byte", "short", "long")+") #N)", "Math.round(#N)", "Math.round(Math.log(2 + Math.abs(#N % 1e6)) * 1e6)",
		"#T.toInstant().toEpochMilli()",
		"ChronoUnit."+pick(g, "DAYS", "HOURS", "MONTHS", "MILLIS", "WEEKS")+".between(#T, #T)", "Duration.between(#T, #T).toMinutes()")
}

func (g *generator) numberExpression(depth int) string {
	if depth == 0 {
		return pick(g, g.numberLiteral(), "d", "x", "v", "params.f", g.wholeExpression(0))
	}
	return g.fill(depth, "#W", "(#N "+pick(g, "+", "-", "*", "/", "%")+" #N)", "(#N + #N * #N)", "((float) #N)", "(- #N)", "(#B ? #N : #N)",
		"Math."+pick(g, "abs", "floor", "ceil", "sqrt", "rint", "signum")+"(#N)", "Math."+pick(g, "max", "min")+"(#N, #N)", "#L.sum()")
}

func (g *generator) boolExpression(depth int) string {
	if depth == 0 {
		return pick(g, "(i > 2)", "(v == 3)", "(d < 10)", "s.isEmpty()", "(v instanceof Integer)", "(v instanceof Number)")
	}
	return g.fill(depth, "(#N "+pick(g, "<", "<=", ">", ">=", "==", "!=")+" #N)", "(#B "+pick(g, "&&", "||", "^", "==")+" #B)",
		"(!#B)", "(#S == #S)",
		"#S."+pick(g, "contains", "startsWith", "endsWith", "equals", "equalsIgnoreCase")+"(#S)", "(#S =~ /[a-c]\\w/)",
		"(#S ==~ /q.*X/i)", "#L.contains(#N)",
		"(#L == #L)", "m.containsKey(#S)", "#L.any(e -> e > 2)", "#L.stream().allMatch(e -> e < 3)", "#T.isAfter(#T)")
}

func (g *generator) stringExpression(depth int) string {
	if depth == 0 {
		return pick(g, g.stringLiteral(), "s")
	}
	return g.fill(depth, "(#S + #A)", "(#N + #S)", "#S."+pick(g, "trim", "toUpperCase", "toLowerCase", "encodeBase64")+"()",
		"(#S + 'abc').substring(#I % 3)",
		"(#S + 'abcd').substring(1, 3)", "#S.replace(#S, #S)", "String.valueOf(#A)", "#L.join('-')",
		"String.join('/', Arrays.asList(#S.splitOnToken(',')))",
		"String.join('|', Arrays.asList(/[ ,]/.split(#S)))", "/(\\w)(o?)/.matcher(#S).replaceAll('$2$1')",
		"#S.replaceFirst(/[a-z]+/, g -> g.group().toUpperCase())",
		"String.format('%5d|%-6s|%,.2f|%x', new def[] {#I, #S, d * 1000, #I})", "Long.toHexString(#W)",
		"new StringBuilder(#S).append(#A).reverse().toString()",
		"#T.format(DateTimeFormatter."+pick(g, "ISO_OFFSET_DATE_TIME", "ISO_ZONED_DATE_TIME", "ISO_INSTANT",
			"ISO_LOCAL_DATE", "ofPattern('EEE, dd MMM yyyy HH:mm')")+")",
		"#T.getMonth().getDisplayName(TextStyle.FULL, Locale.ENGLISH)",
		"#L.stream().map(e -> 'n' + e).collect(Collectors.joining(', ', '<', '>'))")
}

func (g *generator) listExpression(depth int) string {
	if depth == 0 {
		return pick(g, "a", "[5, -2, 5, 0]", "[]")
	}
	return g.fill(depth, "[#I, #I]", "#L.findAll(e -> e % 2 == 0)", "#L.collect(e -> e * params.n)",
		"new ArrayList(new HashSet(#L))", "new ArrayList(m.values())",
		"#L.stream()."+pick(g, "sorted()", "distinct()", "skip(1).limit(2)", "sorted(Comparator.reverseOrder())",
			"sorted((p, q) -> p % 3 - q % 3)",
			"filter(e -> e != 3)", "flatMap(e -> [e, -e].stream())", "map(Integer::signum)")+".collect(Collectors.toList())")
}

func (g *generator) timeExpression(depth int) string {
	if depth == 0 {
		return "t"
	}
	return g.fill(depth, "#T."+pick(g, "plus", "minus")+pick(g, "Days", "Hours", "Months", "Years", "Minutes", "Weeks")+
		"("+g.number(-3, 30)+")",
		"#T.truncatedTo(ChronoUnit."+pick(g, "DAYS", "HOURS", "SECONDS")+")",
		"#T.with"+pick(g, "Hour", "DayOfMonth", "Month", "Minute")+"("+g.number(1, 12)+")",
		"#T.withZoneSame"+pick(g, "Instant", "Local")+"(ZoneId.of('America/New_York'))",
		"Instant.ofEpochMilli(#I * 1000003L).atZone(ZoneOffset.UTC)")
}

func (g *generator) statement(depth int) string {
	if depth > 0 && g.IntN(2) == 0 {
		body := g.statement(depth - 1)
		return g.fill(2, "if (#B) { "+body+" } else { "+g.statement(0)+" }",
			"for (int k = 0; k < 4; k++) { if (k == 1) continue; "+body+" if (#B) break; }",
			"for (def k : m.keySet().toArray()) { s += k; "+body+" }", "for (k in [1, 2]) { "+body+" }",
			"do { "+body+" } while (++h < 303);",
			"try { "+body+" l /= i % 2; } catch (ArithmeticException k) { s = k.getMessage(); }")
	}
	return g.fill(3, pick(g, "i", "l", "d", "x", "b", "h", "v", "z[1]", "m.one")+" "+pick(g, "+", "-", "*", "/", "%")+"= #N;",
		pick(g, "i", "l", "b", "c")+" "+pick(g, "&", "|", "^", "<<", ">>", ">>>")+"= #W;",
		"r.add("+pick(g, "i++", "--l", "v++", "++b", "d--", "z[1]++", "++m.two")+");",
		"s += #A;", "v = #N;", pick(g, "i", "l", "d", "x")+" = #W;", "a.add(#I);", "a.removeIf(e -> e == 3);",
		"a.sort(null);", "a[0] = #I;", "m[#S] = #I;",
		"m.merge('one', #I, (p, q) -> p + q);", "m.computeIfAbsent(#S, e -> e.length());", "m.keySet().removeIf(e -> e.startsWith('k'));",
		"Collections.reverse(a);")
}
