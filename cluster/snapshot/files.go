package snapshot

import (
	"context"
	"io"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/engine"
)

var storeAction = transport.NewAction[storeRequest, storeResponse]("snapshot/store")

type storeRequest struct {
	Config       repository.Config
	Owner        string
	Shard        state.ShardID
	StateVersion uint64
	Last         repository.Commit // the previous commit, whose blobs may be reused
}

type storeResponse struct {
	Commit       repository.Commit
	Total, Added repository.FileTotals
}

// serveStore copies a commit of the primary that holds every write so far.
func (s *Service) serveStore(ctx context.Context, request *storeRequest) (*storeResponse, error) {
	repo, err := repository.Open(request.Config, s.repoPaths)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	export, err := s.node.Shards.Export(ctx, request.Shard, request.StateVersion)
	if err != nil {
		return nil, err
	}
	defer export.Release()
	response := &storeResponse{Commit: repository.Commit{Source: export.Source}}
	for _, file := range export.Files {
		blob, err := findSharedBlob(ctx, repo, export, file, request.Last)
		one := repository.FileTotals{Files: 1, Bytes: file.Size}
		response.Total.Add(one)
		if err == nil && blob == nil {
			response.Added.Add(one)
			blob, err = s.put(ctx, repo, export, file, request.Owner)
		}
		if err != nil {
			return nil, repo.Error(err)
		}
		stored, err := repo.File(file.Name, *blob)
		if err != nil {
			return nil, repo.Error(err)
		}
		response.Commit.Files = append(response.Commit.Files, stored)
	}
	return response, nil
}

// findSharedBlob returns the blob of the last commit that has the same bytes as file, or nil. It
// hashes the file only if its name cannot prove that, as after a restart or a failover.
func findSharedBlob(
	ctx context.Context, repo *repository.Repository, export *shard.Export, file engine.FileInfo, last repository.Commit,
) (*repository.Blob, error) {
	var own repository.Blob
	for _, old := range last.Files {
		if old.Size != file.Size {
			continue
		}
		sameFile := last.Source == export.Source && old.Name == file.Name && export.IsSegment(file)
		if !sameFile && own.SHA256 == "" {
			err := export.Read(ctx, file, func(from io.Reader) (err error) {
				own, err = repository.Digest(from)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		if (sameFile || own.SHA256 == old.SHA256) && repo.IsIntact(old) {
			return &old.Blob, nil
		}
	}
	return nil, nil
}

func (s *Service) put(
	ctx context.Context, repo *repository.Repository, export *shard.Export, file engine.FileInfo, owner string,
) (*repository.Blob, error) {
	if err := export.Verify(file); err != nil {
		return nil, err
	}
	blob := new(repository.Blob)
	return blob, export.Read(ctx, file, func(from io.Reader) (err error) {
		*blob, err = repo.Put(owner, io.TeeReader(from, s.writeLimiter.Writer(ctx, repository.WriteRate.Get(repo.Settings))))
		return err
	})
}

// origin is the details of the state.Origin of a restored index.
type origin struct {
	Config       repository.Config `json:"Config"`
	SnapshotUUID string            `json:"SnapshotUUID"`
	Contents     repository.Blob   `json:"Contents"`
}

func originOf(ix *state.Index) (o origin, err error) {
	err = json.Unmarshal(ix.Origin.Details, &o)
	return o, err
}

// restoreShard is the shard.OriginRecoverer of restored indices.
func (s *Service) restoreShard(ctx context.Context, c *shard.Copy) error {
	from, err := originOf(c.Index())
	if err != nil {
		return err
	}
	repo, err := repository.Open(from.Config, s.repoPaths)
	if err != nil {
		return err
	}
	defer repo.Close()
	index, err := repo.Index(from.Contents)
	if err != nil {
		return err
	}
	stored := index.Commits[c.ID().Number].Files
	files := make([]engine.FileInfo, len(stored))
	for i, file := range stored {
		files[i] = engine.FileInfo{Name: file.Name, Size: file.Size}
	}
	return c.Import(files, func(i int, to io.Writer) error {
		return repo.Error(repo.Get(stored[i].Blob, io.MultiWriter(s.readLimiter.Writer(ctx, repository.ReadRate.Get(repo.Settings)), to)))
	})
}
