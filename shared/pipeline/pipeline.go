// Package pipeline takes a file from its arrival to its outcome: register, claim,
// hash, check, extract, commit. It is the same on every backend.
//
// Four roles share the work, and each is built on the matter's [WorkList]:
//
//   - [Intake] registers uploads, applies hash lists and closes collections.
//   - [Worker] claims one row at a time, and runs its lane's [Stage] on it.
//   - [Sweeper] recovers work whose message, worker or event has gone.
//   - [Operator] does what a person decides, such as a retry or a freeze.
package pipeline
