package cluster

import (
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestABuildIsSignedByItsReason(t *testing.T) {
	const more, reason = "\n" + ci.MoreOfTheLog + "\n", "the mirror refused to serve the index\nerror: could not compile `shop`"
	a := Sign("unit Overall", `In step "Build":`+"\n"+reason+more+"fatal: the cache is cold")
	b := Sign("lint Overall", `In step "Lint":`+"\n"+reason+more+"unpacking zlib")
	if a.Hash != b.Hash || a.Title != "unit Overall: the mirror refused to serve the index" {
		t.Errorf("one reason gives %q and %q", a.Title, b.Title)
	}
}

func TestBuildsWithoutAReasonStayApart(t *testing.T) {
	index, leaders := NewIndex(), map[Hash]bool{}
	for _, c := range []struct{ test, heading, want string }{
		{"unit Overall", "", "unit Overall: failed with no clear error in its log"},
		{"lint Overall", "", "lint Overall: failed with no clear error in its log"},
		{"lint Overall", `In step "Publish the charts":` + "\n", `lint Overall: failed in step "Publish the charts" with no clear error in its log`},
		{"docs Overall", `The job ran out of time in step "Render"` + "\n", `docs Overall: The job ran out of time in step "Render"`},
	} {
		s := Sign(c.test, c.heading+ci.NoReason+"\n"+ci.MoreOfTheLog+"\nerror: the old cache is corrupt")
		if leaders[index.Place(s).Leader] = true; s.Title != c.want {
			t.Errorf("got %q, want %q", s.Title, c.want)
		}
	}
	if len(leaders) != 4 {
		t.Errorf("they are in %d clusters", len(leaders))
	}
}

func TestTwoErrorsOfOneCompilerAreTwoCauses(t *testing.T) {
	index := NewIndex()
	sign := func(line, name string) Signature {
		return Sign("build Overall", "[ERROR] cart.c:"+line+":9: error: ‘"+name+"’ undeclared (first use in this function)\n"+ci.MoreOfTheLog+"\ncompiling")
	}
	tax := sign("3", "tax")
	if index.Place(tax); index.Place(sign("3", "price")).Leader == tax.Hash || index.Place(sign("70", "tax")).Leader != tax.Hash {
		t.Error("the clusters do not follow the missing name")
	}
	if want := "cart.c: error: ‘tax’ undeclared (first use in this function)"; tax.SharedTitle != want {
		t.Errorf("got %q, want %q", tax.SharedTitle, want)
	}
}
