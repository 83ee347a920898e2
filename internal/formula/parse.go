package formula

import "strconv"

// R's operator precedences, lowest first.
const (
	tilde = iota + 1
	or
	and
	not
	comparison
	sum
	product
	percent
	colon
	sign
	power
)

var binaryPrecedence = map[string]int{
	"~": tilde, "|": or, "||": or, "&": and, "&&": and,
	"<": comparison, "<=": comparison, ">": comparison, ">=": comparison, "==": comparison, "!=": comparison,
	"+": sum, "-": sum, "*": product, "/": product, "%in%": percent, "%%": percent, "%/%": percent,
	":": colon, "^": power,
}

var unaryPrecedence = map[string]int{"!": not, "-": sign, "+": sign}

type parser struct {
	*dialect
	tokens []token // those not yet read; the last is never dropped
	depth  int
}

func newParser(text string, d *dialect) (*parser, error) {
	tokens, err := tokenize(text, d)
	return &parser{dialect: d, tokens: tokens}, err
}

func (p *parser) describeToken(t *token) string {
	switch {
	case t.is(""):
		return "the end of the " + p.textNoun
	case t.Kind == Quoted:
		return t.String()
	}
	return strconv.Quote(t.Text)
}

func (p *parser) peek() *token { return &p.tokens[0] }

func (p *parser) next() *token {
	t := p.peek()
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(punctuation string) bool {
	if !p.peek().is(punctuation) {
		return false
	}
	p.next()
	return true
}

// statements = expression { (";" | newline) expression }
func (p *parser) parseStatements() ([]*Expr, error) {
	var statements []*Expr
	for !p.peek().is("") {
		if p.accept(";") {
			continue
		}
		e, err := p.parseExpression(tilde)
		if err != nil {
			return nil, err
		}
		statements = append(statements, e)
		if t := p.peek(); t.is(")") || t.is(",") || !t.is("") && !t.is(";") && !t.startsLine {
			return nil, p.reportMissingOperator(t)
		}
	}
	return statements, nil
}

// reportMissingOperator returns the error for a token that cannot follow a complete expression.
func (p *parser) reportMissingOperator(t *token) error {
	if t.is(")") {
		return t.Errorf(`this ")" closes nothing; remove it or add the "("`)
	}
	if message := p.misplacedTokens[t.Text]; t.Kind == Operator && message != "" {
		return t.Errorf("%s", message)
	}
	return t.Errorf(`expected an operator such as "+" before %s; a %s's name with spaces goes in backticks`, p.describeToken(t), p.nameNoun)
}

// expression = operand { operator operand }, with operators of at least minPrecedence
func (p *parser) parseExpression(minPrecedence int) (*Expr, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, p.peek().Errorf("the %s nests deeper than the limit of %d levels; simplify it", p.textNoun, maxDepth)
	}
	defer func() { p.depth-- }()
	left, err := p.parseOperand()
	if err != nil {
		return nil, err
	}
	for {
		t := p.peek()
		precedence := binaryPrecedence[t.Text]
		if t.Kind != Operator || precedence < minPrecedence {
			return left, nil
		}
		if precedence == comparison && left.Kind == Operator && binaryPrecedence[left.Text] == comparison {
			return nil, t.Errorf("comparisons cannot be chained; write a < x & x < b")
		}
		p.next()
		if precedence != power { // the only right-associative operator
			precedence++
		}
		right, err := p.parseExpression(precedence)
		if err != nil {
			return nil, err
		}
		left = &Expr{Pos: t.Pos, Kind: Operator, Text: t.Text, Args: []*Expr{left, right}}
	}
}

// operand = leaf | call | "(" expression ")" | ("-" | "+" | "!") expression
func (p *parser) parseOperand() (*Expr, error) {
	t := p.next()
	switch {
	case t.Kind == Name && p.peek().is("(") && !p.peek().startsLine:
		return p.parseCall(t)
	case t.Kind != Operator:
		return &t.Expr, nil
	case t.is("("):
		inner, err := p.parseExpression(tilde)
		if err != nil {
			return nil, err
		}
		return &Expr{Pos: t.Pos, Kind: Paren, Args: []*Expr{inner}}, p.expectClosingParen(t)
	case unaryPrecedence[t.Text] > 0:
		inner, err := p.parseExpression(unaryPrecedence[t.Text])
		return &Expr{Pos: t.Pos, Kind: Operator, Text: t.Text, Args: []*Expr{inner}}, err
	case t.is("~") && p.allowsOneSidedFormula:
		return p.parseExpression(or)
	case t.is("~") && p.misplacedTokens["~"] != "":
		return nil, t.Errorf("%s", p.misplacedTokens["~"])
	}
	return nil, t.Errorf("expected a %s or a %s, but found %s; add the %[2]s or remove the operator", p.nameNoun, p.operandNoun, p.describeToken(t))
}

// call = name "(" arguments ")"
func (p *parser) parseCall(name *token) (*Expr, error) {
	if what, found := p.unsupportedCalls[name.Text]; found {
		return nil, name.Errorf("%s() is not supported (%s); %s", name.Text, what.feature, what.remedy)
	}
	open := p.next()
	arguments, err := p.parseCallArguments(")", name.Text)
	if err != nil {
		return nil, err
	}
	return &Expr{Pos: name.Pos, Kind: Call, Package: name.Package, Text: name.Text, Args: arguments}, p.expectClosingParen(open)
}

func (p *parser) parseArguments(terminator string) ([]*Expr, error) {
	return p.parseCallArguments(terminator, "")
}

// arguments = [ argument { "," argument } [ "," ] ], up to the token terminator
// argument = [ name "=" ] expression
func (p *parser) parseCallArguments(terminator, function string) (arguments []*Expr, err error) {
	for more := true; more && !p.peek().is(terminator); more = p.accept(",") {
		key := ""
		if p.peek().Kind == Name && p.tokens[1].is("=") {
			key = p.next().Text
			p.next()
		}
		first := p.peek()
		isOneSided := (key == "autocor" || function == "acformula") && p.accept("~")
		argument, err := p.parseExpression(tilde)
		if err != nil {
			return nil, err
		}
		if isOneSided {
			argument = &Expr{Pos: first.Pos, Kind: Operator, Text: "~", Args: []*Expr{argument}}
		}
		argument.Key = key
		arguments = append(arguments, argument)
	}
	return arguments, nil
}

func (p *parser) expectClosingParen(open *token) error {
	switch t := p.next(); {
	case t.is(")"):
		return nil
	case t.is("") || t.is(";") || t.is(","):
		return open.Errorf(`this "(" is not closed before %s; add the ")"`, p.describeToken(t))
	default:
		return p.reportMissingOperator(t)
	}
}
