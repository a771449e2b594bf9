package graphsink

import (
	"context"
	"fmt"
	"log/slog"

	"google.golang.org/protobuf/proto"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

const pageBytes = 1 << 20

// readerService serves GraphReader.
type readerService struct {
	pb.UnimplementedGraphReaderServer
	reader Reader
	log    *slog.Logger
}

func (s *readerService) Get(ctx context.Context, request *pb.GetRequest) (*pb.GetResponse, error) {
	var found Elements
	err := answer(ctx, s.log, "Get", func() (err error) {
		found, err = s.reader.Get(ctx, getFromProto(request))
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pb.GetResponse{Nodes: convert(found.Nodes, nodeToProto), Edges: convert(found.Edges, edgeToProto)}, nil
}

func (s *readerService) Neighbors(ctx context.Context, request *pb.NeighborsRequest) (*pb.NeighborsResponse, error) {
	var found Neighborhood
	err := answer(ctx, s.log, "Neighbors", func() error {
		query, err := neighborsFromProto(request).withDefaults()
		if err == nil {
			found, err = s.reader.Neighbors(ctx, query)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pb.NeighborsResponse{
		Nodes:     convert(found.Nodes, nodeToProto),
		Edges:     convert(found.Edges, edgeToProto),
		Truncated: found.Truncated,
	}, nil
}

func (s *readerService) Scan(request *pb.ScanRequest, stream pb.GraphReader_ScanServer) error {
	ctx := stream.Context()
	return answer(ctx, s.log, "Scan", func() error {
		pages := pager{stream: stream, page: &pb.ScanResponse{}}
		for element, err := range s.reader.Scan(ctx, ScanQuery{request.Labels, request.Types, request.IncludeDeleted}) {
			if err == nil {
				err = pages.add(element)
			}
			if err != nil {
				return err
			}
		}
		return pages.flush()
	})
}

type pager struct {
	stream pb.GraphReader_ScanServer
	page   *pb.ScanResponse
	bytes  int
}

func (p *pager) add(element Element) (err error) {
	switch element := element.(type) {
	case NodeState:
		node := nodeToProto(element)
		err = p.makeRoom(node)
		p.page.Nodes = append(p.page.Nodes, node)
	case EdgeState:
		edge := edgeToProto(element)
		err = p.makeRoom(edge)
		p.page.Edges = append(p.page.Edges, edge)
	default:
		err = fmt.Errorf("the scan gave a %T, which is neither a NodeState nor an EdgeState", element)
	}
	return err
}

// makeRoom sends the page before it would overflow, so that a large element travels alone.
func (p *pager) makeRoom(element proto.Message) (err error) {
	size := proto.Size(element)
	if p.bytes+size > pageBytes {
		err = p.flush()
	}
	p.bytes += size
	return err
}

func (p *pager) flush() error {
	if p.bytes == 0 {
		return nil
	}
	page := p.page
	p.page, p.bytes = &pb.ScanResponse{}, 0
	err := p.stream.Send(page)
	if left := p.stream.Context().Err(); left != nil {
		return left // A client that stops reading is no failure of the store's.
	}
	return err
}
