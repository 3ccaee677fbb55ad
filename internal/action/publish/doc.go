// Package publish commits output folders to a branch of a checkout's origin.
//
// It only reads the checkout. All else happens in bare repositories of its
// own, which borrow the checkout's remote and credentials.
//
// For each branch and folder, a ref on the remote records the source commit
// that was rendered last. The branch's own history cannot tell that, since a
// render that changes nothing leaves no commit. The record and the branch move
// in one atomic push, so of two runs that read the same record only one
// succeeds, and the other looks again. Where a rule refuses the records, the
// branch moves alone.
package publish
