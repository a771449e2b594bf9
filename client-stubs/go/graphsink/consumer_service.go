package graphsink

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

var outcomes = map[Outcome]pb.Outcome{
	Produced: pb.Outcome_OUTCOME_PRODUCE,
	Handled:  pb.Outcome_OUTCOME_DONE,
	Ignored:  pb.Outcome_OUTCOME_IGNORE,
}

// consumerService serves Consumer.
type consumerService struct {
	pb.UnimplementedConsumerServer
	admission
	consumer Consumer
	log      *slog.Logger
}

func (s *consumerService) Consume(ctx context.Context, request *pb.ConsumeRequest) (*pb.ConsumeResponse, error) {
	response := &pb.ConsumeResponse{}
	err := s.run(ctx, func() error {
		for _, consumed := range request.Records {
			record := recordFromProto(request, consumed)
			result, deltas, err := s.consumer.handle(ctx, record)
			if ctx.Err() != nil { // Nobody waits for the rest.
				return status.FromContextError(ctx.Err()).Err()
			}
			if err != nil {
				response.Results = append(response.Results, s.failure(record, err))
				break
			}
			response.Results = append(response.Results, &pb.ConsumeResult{
				Outcome: outcomes[result.Outcome], Deltas: deltas, Messages: convert(result.Messages, messageToProto),
			})
		}
		return nil
	})
	return response, err
}

func (s *consumerService) failure(record Record, err error) *pb.ConsumeResult {
	if errors.Is(err, ErrRejected) {
		return &pb.ConsumeResult{Outcome: pb.Outcome_OUTCOME_REJECTED, Reason: shorten(err.Error())}
	}
	logFailure(s.log, "graphsink: the consumer failed", err, "topic", record.Topic, "partition", record.Partition, "offset", record.Offset)
	return &pb.ConsumeResult{Outcome: pb.Outcome_OUTCOME_FAILED, Reason: shorten(withType(err).Error())}
}

func (s *consumerService) Status(context.Context, *pb.ConsumerStatusRequest) (*pb.ConsumerStatusResponse, error) {
	// An answer would make the sidecar hold a record for the calls that are being refused.
	if s.isStopping() {
		return nil, status.Error(codes.Unavailable, errStopping.Error())
	}
	return &pb.ConsumerStatusResponse{}, nil
}

func (s *consumerService) isServing(context.Context) bool { return !s.isStopping() }

func recordFromProto(request *pb.ConsumeRequest, r *pb.ConsumedRecord) Record {
	record := Record{
		Topic: request.Topic, Partition: request.Partition, Offset: r.Offset,
		Key: r.Key, Value: r.Value, Subject: r.Subject, Headers: convert(r.Headers, headerFromProto),
	}
	if r.TimestampMs != 0 {
		record.Timestamp = time.UnixMilli(r.TimestampMs).UTC()
	}
	return record
}

func messageToProto(m Message) *pb.ProducedMessage {
	return &pb.ProducedMessage{Key: m.Key, Value: m.Value, Headers: convert(m.Headers, headerToProto)}
}

func headerToProto(h delta.Header) *pb.Header { return &pb.Header{Name: h.Key, Value: h.Value} }

func headerFromProto(h *pb.Header) delta.Header { return delta.Header{Key: h.Name, Value: h.Value} }
