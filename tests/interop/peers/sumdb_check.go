// Checks an arena's notes and proofs with Go's sumdb packages, which share no code with the arena.
//
//	sumdb_check proof LOG_KEY WITNESS_KEY... < PROOF     prints each cosigner's name and time
//	sumdb_check request LOG_KEY OLD_ROOT < BODY          checks an add-checkpoint request
//	sumdb_check log ORIGIN SIZE...                       prints a new log's key and its requests
package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func number(text string) int64  { return must(strconv.ParseInt(text, 10, 64)) }
func decode(text string) []byte { return must(base64.StdEncoding.DecodeString(text)) }

// A witness is a note.Verifier for cosignature/v1, which sumdb does not have.
type witness struct {
	name string
	key  []byte // the type byte, and then the public key
}

func (w witness) Name() string { return w.name }

func (w witness) KeyHash() uint32 {
	sum := sha256.Sum256(append([]byte(w.name+"\n"), w.key...))
	return binary.BigEndian.Uint32(sum[:])
}

func (w witness) Verify(text, signature []byte) bool {
	message := fmt.Sprintf("cosignature/v1\ntime %d\n%s", binary.BigEndian.Uint64(signature), text)
	return w.key[0] == 4 && ed25519.Verify(w.key[1:], []byte(message), signature[8:])
}

// readInput returns the lines before the first blank one, and the checkpoint after it.
func readInput(logKey string, witnessKeys []string) ([]string, *note.Note, tlog.Tree) {
	head, signed, _ := strings.Cut(string(must(io.ReadAll(os.Stdin))), "\n\n")
	log := must(note.NewVerifier(logKey))
	must(note.Open([]byte(signed), note.VerifierList(log)))
	verifiers := []note.Verifier{log}
	for _, key := range witnessKeys {
		parts := strings.SplitN(key, "+", 3)
		verifiers = append(verifiers, witness{parts[0], decode(parts[2])})
	}
	opened := must(note.Open([]byte(signed), note.VerifierList(verifiers...)))
	// sumdb parses a tree only under the origin of Go's own log.
	body := strings.Replace(opened.Text, log.Name()+"\n", "go.sum database tree\n", 1)
	return strings.Split(head, "\n"), opened, must(tlog.ParseTree([]byte(body)))
}

func hashes(lines []string) (parsed []tlog.Hash) {
	for _, line := range lines {
		parsed = append(parsed, must(tlog.ParseHash(line)))
	}
	return parsed
}

func checkProof(logKey string, witnessKeys []string) {
	lines, opened, tree := readInput(logKey, witnessKeys)
	leaf := tlog.RecordHash(decode(strings.TrimPrefix(lines[1], "extra ")))
	index := number(strings.TrimPrefix(lines[2], "index "))
	check(tlog.CheckRecord(hashes(lines[3:]), tree.N, tree.Hash, index, leaf))
	for _, each := range opened.Sigs[1:] {
		fmt.Println(each.Name, binary.BigEndian.Uint64(decode(each.Base64)[4:]))
	}
}

func checkRequest(logKey, oldRoot string) {
	lines, _, tree := readInput(logKey, nil)
	old := number(strings.TrimPrefix(lines[0], "old "))
	check(tlog.CheckTree(hashes(lines[1:]), tree.N, tree.Hash, old, must(tlog.ParseHash(oldRoot))))
}

func writeLog(origin string, sizes []string) {
	secret, public, err := note.GenerateKey(rand.Reader, origin)
	check(err)
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	var old int64
	var requests []string
	for _, written := range sizes {
		size := number(written)
		for index := old; index < size; index++ {
			stored = append(stored, must(tlog.StoredHashes(index, []byte(fmt.Sprint(index)), reader))...)
		}
		request := fmt.Sprintf("old %d\n", old)
		if old > 0 {
			for _, hash := range must(tlog.ProveTree(size, old, reader)) {
				request += hash.String() + "\n"
			}
		}
		text := fmt.Sprintf("%s\n%d\n%s\n", origin, size, must(tlog.TreeHash(size, reader)))
		signed := must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(secret))))
		requests, old = append(requests, request+"\n"+string(signed)), size
	}
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{"key": public, "requests": requests}))
}

func main() {
	switch os.Args[1] {
	case "proof":
		checkProof(os.Args[2], os.Args[3:])
	case "request":
		checkRequest(os.Args[2], os.Args[3])
	default:
		writeLog(os.Args[2], os.Args[3:])
	}
}
