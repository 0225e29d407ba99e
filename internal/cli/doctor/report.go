package doctor

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sparkwarden/sparkwarden/internal/cli/term"
)

// skipped is the error of a check that has nothing to look at.
type skipped string

func (s skipped) Error() string { return string(s) }

// report prints findings as they come.
type report struct {
	out   io.Writer
	check string
	// spoken is whether the current check has found something.
	spoken bool
	failed []string
	denied int
	// warnings are the API server's, which hold the webhook's notes.
	warnings []string
}

func (r *report) begin(check string) { r.check, r.spoken = check, false }

func (r *report) end(summary string, err error) {
	var nothing skipped
	switch {
	case errors.As(err, &nothing):
		r.line("skip", err.Error())
	case isDenied(err):
		r.denied++
		r.line("skip", err.Error())
	case err != nil:
		r.fail("check the API server's health with `kubectl get --raw '/readyz?verbose'`, and run this again", "%v", err)
	case !r.spoken:
		r.line("ok", summary)
	}
	for _, warning := range r.warnings {
		r.detail("note: " + warning)
	}
	r.warnings = nil
}

// isDenied tells the user's want of rights from admission's refusals, which have the same status.
func isDenied(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), `" cannot `)
}

func (r *report) fail(remedy, format string, args ...any) {
	if !slices.Contains(r.failed, r.check) {
		r.failed = append(r.failed, r.check)
	}
	r.finding("FAIL", remedy, fmt.Sprintf(format, args...))
}

func (r *report) warn(remedy, format string, args ...any) {
	r.finding("warn", remedy, fmt.Sprintf(format, args...))
}

func (r *report) finding(status, remedy, cause string) {
	r.spoken = true
	r.line(status, cause)
	r.detail("remedy: " + remedy)
}

func (r *report) line(status, text string) {
	fmt.Fprintf(r.out, "%-4s  %-14s  %s\n", status, r.check, term.Text(text))
}

func (r *report) detail(text string) { fmt.Fprintf(r.out, "%22s%s\n", "", term.Text(text)) }

// HandleWarningHeader is for client-go.
func (r *report) HandleWarningHeader(_ int, _, text string) {
	if !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

func (r *report) verdict() error {
	if r.denied > 0 {
		fmt.Fprintf(r.out, "\nYour rights did not allow %d of the checks. A cluster admin can run them all.\n", r.denied)
	}
	if len(r.failed) > 0 {
		return fmt.Errorf("failed: %s. Mend the first; later ones may follow from it", strings.Join(r.failed, ", "))
	}
	return nil
}

// some lists the first few of many names.
func some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
