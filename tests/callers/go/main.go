// Command caller asks the knight service one case, and then a stream of them.
//
//	go generate && go run . 127.0.0.1:50051
package main

//go:generate buf generate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "caller/gen/knight/v1"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: caller HOST:PORT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	client := pb.NewKnightServiceClient(conn)
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()

	one, err := client.SolveOne(ctx, &pb.SolveOneRequest{Size: 8, Start: &pb.Square{}, Target: &pb.Square{X: 7}})
	if err != nil {
		return err
	}
	fmt.Println("one case:", one.GetMoves())

	stream, err := client.Solve(ctx)
	if err != nil {
		return err
	}
	// Sending everything before reading anything would stall a long stream.
	go send(stream, []*pb.Square{{X: 30, Y: 50}, {X: 100}, {}})
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if bad := response.GetSingle().GetError(); bad != nil {
			fmt.Printf("case %d: %s\n", response.GetId(), bad.GetCode())
		} else {
			fmt.Printf("case %d: %d\n", response.GetId(), response.GetSingle().GetMoves())
		}
	}
}

// send leaves errors to Recv, which returns the status that ended the call.
func send(stream pb.KnightService_SolveClient, targets []*pb.Square) {
	for i, target := range targets {
		single := &pb.Case{Size: 100, Start: &pb.Square{}, Target: target}
		if stream.Send(&pb.SolveRequest{Id: uint64(i + 1), Form: &pb.SolveRequest_Single{Single: single}}) != nil {
			return
		}
	}
	_ = stream.CloseSend()
}
