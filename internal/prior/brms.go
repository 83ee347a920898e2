package prior

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpusample/internal/formula"
)

// brmsParameters are those of set_prior(), in its order. tag and check have no effect on the model.
const brmsParameters = "prior [class] [coef] [group] [resp] [dpar] [nlpar] [lb] [ub] [tag] [check]"

// assignment matches the start of a line that stores priors in a variable.
var assignment = regexp.MustCompile(`^\s*[\w.]+\s*<-`)

var targetFields = []string{"class", "coef", "group", "resp", "dpar", "nlpar"}

func isPriorCall(e *formula.Expr) bool {
	return slices.ContainsFunc([]string{"prior", "prior_", "prior_string", "set_prior"}, e.Calls)
}

// Split returns entries with one statement each: brms's c(prior(...), prior(...)), prior(...) + prior(...) and
// calls with vector arguments become single calls. Any other entry is kept, for Parse to read or refuse.
func Split(entries []string) (statements []string) {
	for _, entry := range entries {
		if calls, err := listCalls(entry); err == nil {
			for _, call := range calls {
				statements = append(statements, call.String())
			}
		} else {
			statements = append(statements, entry)
		}
	}
	return statements
}

// listCalls returns the calls of prior() that text combines, with scalar arguments.
func listCalls(text string) (calls []*formula.Expr, err error) {
	pending, err := formula.ParseArguments(assignment.ReplaceAllString(text, ""), "prior")
	if err == nil && len(pending) == 0 {
		return nil, errNoStatement
	}
	for slices.Reverse(pending); len(pending) > 0 && err == nil; {
		e := pending[len(pending)-1]
		switch pending = pending[:len(pending)-1]; {
		case e.IsConstant("NULL") || e.Calls("empty_prior"):
		case e.Calls("c") || e.Kind == formula.Paren || e.Kind == formula.Operator && e.Text == "+":
			for _, operand := range slices.Backward(e.Args) {
				pending = append(pending, operand)
			}
		case isPriorCall(e):
			var scalarCalls []*formula.Expr
			scalarCalls, err = expandVectors(e)
			calls = append(calls, scalarCalls...)
		default:
			err = fmt.Errorf("%s is not a call of prior() or set_prior(); paste the call itself", e)
		}
	}
	return calls, err
}

// expandVectors returns a call for each element of the longest argument, and recycles the others as R does.
func expandVectors(call *formula.Expr) ([]*formula.Expr, error) {
	length := 1
	for _, argument := range call.Args {
		length = max(length, len(argument.ListElements()))
	}
	calls := make([]*formula.Expr, length)
	for i := range calls {
		calls[i] = &formula.Expr{Kind: formula.Call, Text: call.Text}
		for _, argument := range call.Args {
			elements := argument.ListElements()
			if len(elements) == 0 || length%len(elements) != 0 {
				return nil, fmt.Errorf("%s has %d elements, but another argument has %d; give them the same length", argument, len(elements), length)
			}
			element := *elements[i%len(elements)]
			element.Key = argument.Key
			calls[i].Args = append(calls[i].Args, &element)
		}
		if err := calls[i].BindArguments(brmsParameters); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// parseBrms reads one call of prior() or of its variants.
func parseBrms(text string) (Statement, error) {
	calls, err := listCalls(text)
	if err != nil {
		return Statement{}, err
	}
	if len(calls) != 1 {
		return Statement{}, fmt.Errorf("expected one prior, but found %d", len(calls))
	}
	call, fields := calls[0], map[string]string{}
	for _, name := range targetFields {
		if argument := call.Arg(name); !isAbsent(argument) {
			if isSmooth := name == "coef" && fields["class"] == "sds"; argument.Kind == formula.Call && !isSmooth {
				return Statement{}, fmt.Errorf("%s = %s is not a name; write the name that gpusample check lists, in quotes", name, argument)
			}
			fields[name] = argument.Deparse()
		}
	}
	statement := Statement{Scope: ClassScope}
	if statement.Target, err = buildBrmsTarget(fields); err != nil {
		return Statement{}, err
	}
	distribution := strings.TrimSpace(call.Arg("prior").Deparse())
	if strings.HasPrefix(distribution, "target") {
		return Statement{}, errors.New("a prior in Stan code is not supported; fit this model with brms")
	}
	var bounds []bound
	for _, name := range []string{"lb", "ub"} {
		if argument := call.Arg(name); !isAbsent(argument) {
			// R evaluates the bounds of every variant but prior(), unless they are strings.
			bounds = append(bounds, bound{name, argument, call.Text == "prior" || argument.Kind == formula.Quoted})
		}
	}
	p, err := parseDistribution(cmp.Or(distribution, "flat"), bounds, true)
	if statement.Prior = p; fields["coef"] != "" {
		statement.Scope = CoefficientScope
	}
	if fields["coef"] != "" || fields["group"] != "" {
		statement.InheritsDistribution = distribution == ""
		statement.InheritsBounds = bounds == nil && p.Lower == -infinity && p.Upper == infinity
	}
	return statement, err
}

func isAbsent(argument *formula.Expr) bool {
	return argument == nil || argument.IsConstant("NA") || argument.IsConstant("NULL") || argument.Deparse() == ""
}
