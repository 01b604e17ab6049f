// Command caller asks the knight service a batch in one call, a stream of batches, a route, and then
// many cases on a board that it sends once.
//
//	go generate && go run . 127.0.0.1:50051
package main

//go:generate buf generate

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "caller/gen/knight/v1"
)

const side = 1000

// serviceConfig makes gRPC itself retry the unary calls.
const serviceConfig = `{
  "loadBalancingConfig": [{"round_robin": {}}],
  "methodConfig": [{
    "name": [{"service": "knight.v1.KnightService", "method": "SolveBatch"},
             {"service": "knight.v1.KnightService", "method": "SolveOne"}],
    "timeout": "60s",
    "waitForReady": true,
    "retryPolicy": {
      "maxAttempts": 5, "initialBackoff": "0.5s", "maxBackoff": "5s", "backoffMultiplier": 3,
      "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN"]
    }
  }]
}`

// gRPC retries only a request that fits its retry buffer, and a full batch overflows the default.
const retryBufferBytes = 4 << 20

// window is how many requests may be unanswered: as many as fit in 256 KiB, at 20 bytes a case.
// With more, a proxy can deadlock a stream that is read slowly.
const window = 256 << 10 / (20 * side)

// The server sends Unavailable. Proxies send the others, for a lost replica or their own timeouts.
var resumable = []codes.Code{codes.Unavailable, codes.Canceled, codes.Internal, codes.Unknown, codes.DeadlineExceeded}

const maxFailures = 8

// resends is how many calls send the whole board after NotFound. Make it at least your number of
// replicas: with round robin, a resend goes to the next one, not to the one that asked.
const resends = 8

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: caller HOST:PORT")
	}
	conn, err := grpc.NewClient(os.Args[1],
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(retryBufferBytes)))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	client, ctx := pb.NewKnightServiceClient(conn), context.Background()

	one, err := client.SolveBatch(ctx, &pb.SolveBatchRequest{Batch: allPairs()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("one batch: at most", mostMoves(one.GetBatch()))

	// Responses come in order, so their count tells where to resume.
	for y, failures := int32(0), 0; y < side; failures++ {
		err := solveFrom(ctx, client, y, func(answer *pb.BatchAnswer) {
			fmt.Printf("row %d: at most %d\n", y, mostMoves(answer))
			y, failures = y+1, 0
		})
		if err != nil {
			if ctx.Err() != nil || !slices.Contains(resumable, status.Code(err)) || failures == maxFailures {
				log.Fatal(err)
			}
			time.Sleep(100 * time.Millisecond << failures)
		}
	}

	start, target := &pb.Square{X: 0, Y: 0}, &pb.Square{X: 2, Y: 4}
	solved, err := client.SolveOne(ctx, &pb.SolveOneRequest{Size: 8, Start: start, Target: target, WithRoute: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print("route:")
	for _, step := range solved.GetRoute() {
		fmt.Printf(" %d,%d", step.GetX(), step.GetY())
	}
	fmt.Println()

	walled := boardCaller{client: client, board: walledBoard()}
	for y := range int32(side) {
		moves, err := walled.moves(ctx, start, &pb.Square{X: side - 1, Y: y})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("past the wall to row %d: %d\n", y, moves)
	}
}

// boardCaller asks about one board by its id, and sends it in full when a server lacks it.
// It is for one goroutine.
type boardCaller struct {
	client      pb.KnightServiceClient
	board       *pb.Board
	id          string
	resendsLeft int
}

func (c *boardCaller) moves(ctx context.Context, start, target *pb.Square) (int32, error) {
	ask := func(board *pb.Board) (*pb.SolveOneResponse, error) {
		return c.client.SolveOne(ctx, &pb.SolveOneRequest{Board: board, Start: start, Target: target})
	}
	if c.id != "" && c.resendsLeft == 0 {
		// NotFound means that the server has restarted or dropped the board, or is another replica.
		if response, err := ask(&pb.Board{Id: c.id}); status.Code(err) != codes.NotFound {
			return response.GetMoves(), err
		}
		c.resendsLeft = resends
	}
	c.resendsLeft = max(c.resendsLeft-1, 0)
	response, err := ask(c.board)
	c.id = response.GetBoardId()
	return response.GetMoves(), err
}

// solveFrom makes one call, for the rows from first on.
func solveFrom(ctx context.Context, client pb.KnightServiceClient, first int32, take func(*pb.BatchAnswer)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := client.Solve(ctx)
	if err != nil {
		return err
	}
	unanswered := make(chan struct{}, window)
	go func() {
		defer stream.CloseSend()
		for y := first; y < side; y++ {
			select {
			case unanswered <- struct{}{}:
			case <-ctx.Done():
				return
			}
			// If Send fails, Recv says why.
			if stream.Send(&pb.SolveRequest{Form: &pb.SolveRequest_Batch{Batch: row(y)}}) != nil {
				return
			}
		}
	}()
	for range side - first {
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		<-unanswered
		take(response.GetBatch())
	}
	return nil
}

// allPairs asks about every pair of squares on a 16x16 board: 65,536 cases, which is a full batch.
func allPairs() *pb.Batch {
	batch := &pb.Batch{}
	for start := range int32(16 * 16) {
		for target := range int32(16 * 16) {
			batch.Size = append(batch.Size, 16)
			batch.StartX = append(batch.StartX, start%16)
			batch.StartY = append(batch.StartY, start/16)
			batch.TargetX = append(batch.TargetX, target%16)
			batch.TargetY = append(batch.TargetY, target/16)
		}
	}
	return batch
}

// row asks the way from the corner to each square of one row.
func row(y int32) *pb.Batch {
	batch := &pb.Batch{StartX: make([]int32, side), StartY: make([]int32, side)}
	for x := range int32(side) {
		batch.Size = append(batch.Size, side)
		batch.TargetX = append(batch.TargetX, x)
		batch.TargetY = append(batch.TargetY, y)
	}
	return batch
}

// walledBoard has a wall down the middle, with a gap at the bottom.
func walledBoard() *pb.Board {
	board := &pb.Board{Width: side, Height: side}
	for y := range int32(900) {
		board.Blocked = append(board.Blocked, &pb.Square{X: 500, Y: y}, &pb.Square{X: 501, Y: y})
	}
	return board
}

func mostMoves(answer *pb.BatchAnswer) int32 {
	if bad := answer.GetErrors(); len(bad) > 0 {
		log.Fatal("a bad case: ", bad[0])
	}
	return slices.Max(answer.GetMoves())
}
