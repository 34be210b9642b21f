package batch

import (
	"context"
	"errors"
)

// Scheduler is a cluster's queue. It only submits, polls and cancels: what a job does, and what its end means for the
// run, is decided here.
//
// Jobs are known by name. Unlike ids, names exist before a job is submitted, and are never given to another job.
type Scheduler interface {
	// Terms returns the scheduler's own words.
	Terms() Terms
	// Submit queues a job and returns its id. An error that wraps neither ErrQueueFull nor ErrUnanswered is a refusal.
	// An interrupt must not cut it short, so that no job is left whose id is unknown.
	Submit(ctx context.Context, job Submission) (id string, err error)
	// Poll returns, by name, those of this user's named jobs that the queue still knows.
	Poll(ctx context.Context, names []string) (map[string]Status, error)
	// Recall says how a job ended that the queue has forgotten. The state is Unknown if the site keeps no accounts.
	Recall(ctx context.Context, id, name string) Status
	// Cancel asks for jobs to be ended, and does not wait for that.
	Cancel(ctx context.Context, ids []string) error
}

var (
	// ErrQueueFull means that the user has as many jobs queued as the site allows.
	ErrQueueFull = errors.New("the queue is full")
	// ErrUnanswered means that the scheduler may or may not have taken the job.
	ErrUnanswered = errors.New("the scheduler did not answer")
)

// Terms are what messages, scripts and the store call a scheduler and its commands.
type Terms struct {
	// Name is for people, such as "Slurm".
	Name string
	// Key, such as "slurm", names the table in matrix.toml, the folder in the store, and the command KEY-job.
	Key string
	// ShowJob, followed by an id, is the command that describes a job.
	ShowJob string
	// CancelByName, followed by a name, is the command that ends a job.
	CancelByName string
}

// Submission is one job for a scheduler. All paths are absolute.
type Submission struct {
	Name string
	// Script runs in Dir. The scheduler appends its own remarks to Log.
	Dir, Script, Log string
	NeedsGPU         bool
}

// State is where a job stands.
type State int

// The states. A job is over from Completed on.
const (
	// Unknown means that the scheduler knows no such job.
	Unknown State = iota
	Waiting
	Running
	Suspended
	// Changing means that the job is between two other states.
	Changing
	// Completed and Failed mean that the script exited, with 0 and with another status.
	Completed
	Failed
	// Killed means that the job was ended from outside: by a limit, a user or the loss of its node.
	Killed
)

// Status is what a scheduler says of a job.
type Status struct {
	ID    string
	State State
	// Reason says why a job is Waiting, if that is known. For a Killed job it continues the sentence "The job ...".
	Reason string
	// Release is the command that frees the job, and is set only if it is held.
	Release string
}

func (s Status) ended() bool { return s.State >= Completed }
