package subprocess

import (
	"fmt"

	"custody/shared/extract"
)

// A folderQuestion is one call of an extract.Folder. Name is the prefix, if List is set.
type folderQuestion struct {
	List bool
	Name string
}

type folderAnswer struct {
	Names   []string
	Fetched extract.Fetched
}

// answerFolder is the parent's side of a folderQuestion.
func (x *exchange) answerFolder(in *scanner, payload []byte, out *sender) (err error) {
	var question folderQuestion
	if x.job.Folder == nil || in.decode(payload, &question) != nil {
		return pipeError{errProtocol}
	}
	var answer folderAnswer
	if question.List {
		answer.Names, err = x.job.Folder.List(question.Name)
	} else {
		answer.Fetched, err = x.job.Folder.Fetch(question.Name)
	}
	if err != nil {
		return fmt.Errorf("looking for the files beside it: %w", err)
	}
	out.encode(kindFolderAnswer, &answer)
	return flush(out)
}

// A remoteFolder is the helper's extract.Folder.
type remoteFolder struct{ server *server }

func (f remoteFolder) List(prefix string) ([]string, error) {
	answer, err := f.ask(folderQuestion{List: true, Name: prefix})
	return answer.Names, err
}

func (f remoteFolder) Fetch(name string) (extract.Fetched, error) {
	answer, err := f.ask(folderQuestion{Name: name})
	return answer.Fetched, err
}

func (f remoteFolder) ask(question folderQuestion) (answer folderAnswer, err error) {
	f.server.out.encode(kindFolderQuestion, &question)
	if err = f.server.out.flush(); err == nil {
		err = f.server.in.expect(kindFolderAnswer, &answer)
	}
	return answer, err
}
