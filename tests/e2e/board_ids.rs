//! A call can name a board that an earlier call has sent, and our client does so by itself.

use std::{fs, time::Duration};

use fastrand::Rng;
use futures_util::{TryStreamExt, stream};
use knight_client::{Answer, Client, Leaper, MapRow};
use knight_proto::v1::{self, MapDistancesRequest, SolveOneRequest, SolveRequest};
use knight_tests::{
    Relay, Server,
    api::*,
    client, layouts,
    oracle::{Board, KNIGHT, Xy},
    patiently,
};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tonic::Code;
use tonic_types::StatusExt;

const CASE: Case = (0, (0, 0), (45, 45));

fn rooms(side: i32) -> Board {
    layouts::rooms(side, &mut Rng::with_seed(1))
}

fn one_on(board: v1::Board) -> SolveOneRequest {
    SolveOneRequest { board: Some(board), ..one(CASE) }
}

async fn id_from(server: &Server, board: v1::Board) -> String {
    server.connect().await.solve_one(one_on(board)).await.unwrap().into_inner().board_id
}

#[tokio::test]
async fn every_rpc_takes_an_id_with_any_piece_and_only_a_whole_board_is_given_one() {
    let (server, board) = (Server::start(&[]), rooms(60));
    let (mut stub, whole) = (server.connect().await, with_bitmap(&board));
    let id = id_from(&server, whole.clone()).await;
    let request = |board: &v1::Board, piece| on(board.clone(), piece, batch(&[CASE]));
    let sent = stub.solve_batch(plain(request(&whole, KNIGHT))).await.unwrap().into_inner();
    assert!(!id.is_empty() && sent.board_id == id);

    for piece in [KNIGHT, (0, 1), (2, 3)] {
        let distances = board.distances(piece, CASE.1);
        let (moves, leaper) = (distances[board.index(CASE.2)], Some(leaper(piece)));
        let one = stub.solve_one(SolveOneRequest { leaper, ..one_on(by_id(&id)) }).await.unwrap();
        assert_eq!((one.get_ref().moves(), &*one.get_ref().board_id), (moves, ""));
        let many = stub.solve_batch(plain(request(&by_id(&id), piece))).await.unwrap().into_inner();
        assert_eq!((many.batch.unwrap().moves, &*many.board_id), (vec![moves], ""));

        let same = on_same_board(batch(&[CASE]));
        let requests = vec![request(&by_id(&id), piece), same, request(&whole, piece)];
        for (response, id) in solve(&mut stub, requests).await.into_iter().zip(["", "", &id]) {
            assert!(response.board_remembered && response.board_id == id);
            assert_eq!(batch_answer(response).moves, [moves]);
        }
        let map = MapDistancesRequest { board: Some(by_id(&id)), leaper, ..map(0) };
        let rows = read_to_end(stub.map_distances(map).await.unwrap().into_inner()).await.0;
        assert!(rows.into_iter().flat_map(|row| row.moves).eq(distances));
    }
    assert_eq!(id_from(&server, with_bitmap(&Board::open(60, 60))).await, "");
}

#[tokio::test]
async fn a_board_has_one_id_on_every_server_as_a_list_or_a_bitmap() {
    let (board, [first, second]) = (rooms(60), [&[][..], ALWAYS_SEARCH].map(Server::start));
    let id = id_from(&first, with_bitmap(&board)).await;
    assert_eq!(id_from(&second, with_list(&board)).await, id);
    assert_eq!(id_from(&second, with_bitmap(&board)).await, id);
    assert_ne!(id_from(&first, with_bitmap(&rooms(61))).await, id);
}

#[tokio::test]
async fn a_board_whose_every_case_is_bad_can_still_be_named() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let huge = v1::Board { blocked: vec![square((9, 9))], ..rectangle(1 << 29, 1 << 29) };
    let sent = solve(&mut stub, vec![on(huge, KNIGHT, single(CASE))]).await.remove(0);
    let named = solve_single(&mut stub, on(by_id(&sent.board_id), KNIGHT, single(CASE))).await;
    assert_eq!(named.error.unwrap().code(), v1::ErrorCode::AreaOverLimit);
}

#[tokio::test]
async fn an_id_with_any_other_field_is_malformed() {
    let server = Server::start(&[]);
    let named = by_id(&id_from(&server, with_bitmap(&rooms(60))).await);
    for board in [
        v1::Board { width: 60, ..named.clone() },
        v1::Board { height: 60, ..named.clone() },
        v1::Board { blocked: vec![square((1, 1))], ..named.clone() },
        v1::Board { blocked_bitmap: vec![0].into(), ..named },
    ] {
        let status = server.connect().await.solve_one(one_on(board)).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument);
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, "board.id");
    }
}

#[tokio::test]
async fn an_unknown_id_is_not_found_before_any_headers_and_is_never_logged() {
    let id = id_from(&Server::start(&[]), with_bitmap(&rooms(60))).await;
    let server = Server::start(&["--log-level", "debug"]);
    let mut stub = server.connect().await;
    for id in [&id, "no id at all"] {
        let request: SolveRequest = on(by_id(id), KNIGHT, batch(&[CASE]));
        let map = MapDistancesRequest { board: Some(by_id(id)), ..map(0) };
        let (answered, of_stream) = exchange(&mut stub, vec![single(EASY), request.clone()]).await;
        assert_eq!(answered.len(), 1);
        // tonic gives a stream's status in place of the stream only if no headers came before it.
        let of_map = stub.map_distances(map).await.unwrap_err();
        let of_one = stub.solve_one(one_on(by_id(id))).await.unwrap_err();
        let of_batch = stub.solve_batch(plain(request)).await.unwrap_err();
        for status in [&of_map, &of_one, &of_batch] {
            assert!(status.metadata().contains_key("content-type"), "it is in the headers' frame");
        }
        for status in [of_stream, of_map, of_one, of_batch] {
            assert_status(&status, Code::NotFound, "send the board again");
        }
    }
    assert_eq!(id_from(&server, with_bitmap(&rooms(60))).await, id);
    stub.solve_one(one_on(by_id(&id))).await.unwrap();
    drop(stub);
    server.signal(nix::sys::signal::Signal::SIGTERM);
    let logs = serde_json::to_string(&server.logs_until("stopped")).unwrap();
    assert!(logs.contains("send the board again") && !logs.contains(&id[..16]), "{logs}");
}

/// A board for our client, and the bytes of its bitmap.
fn for_client(board: &Board) -> (knight_client::Board, usize) {
    let bitmap = with_bitmap(board).blocked_bitmap.to_vec();
    let bytes = bitmap.len();
    (knight_client::Board::with_bitmap(board.width, board.height, bitmap), bytes)
}

fn case_on(board: &knight_client::Board, target: Xy) -> knight_client::Case {
    knight_client::Case::on(board, (0, 0), target)
}

fn moves(answer: &Answer) -> i32 {
    if let Answer::Solved { moves, .. } = answer { moves.cast_signed() } else { -1 }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_client_sends_a_board_once_and_again_after_a_restart() {
    let (mut server, model) = (Server::start(&[]), rooms(1000));
    let (relay, (board, bytes)) =
        (Relay::distant(&server.address, Duration::ZERO), for_client(&model));
    let (client, distances) =
        (Client::connect(&relay.address).await.unwrap(), model.distances(KNIGHT, (0, 0)));
    for run in 1..=3 {
        if run == 3 {
            let rows = client.map(&board, (0, 0).into(), Leaper::KNIGHT);
            let rows: Vec<_> = patiently(rows.try_collect()).await.unwrap();
            assert!(rows.iter().flat_map(MapRow::as_slice).eq(&distances));
        } else {
            for target in (0..20).map(|at| (at * 20, 40)) {
                let answer = patiently(client.solve_one(case_on(&board, target))).await.unwrap();
                assert_eq!(moves(&answer), distances[model.index(target)]);
            }
        }
        assert_eq!(relay.upstream.bytes() / bytes, run);
        server.kill();
        server = Server::start(&["--listen", &server.address]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_client_gets_its_answers_from_replicas_that_keep_no_board() {
    // Each board's bitboard takes more than the half of the budget that the cache may have.
    let servers = [(); 2].map(|()| Server::start(&["--work-budget", "1500KiB", "--workers", "1"]));
    let address = format!("{},{}", servers[0].address, servers[1].address);
    let client = Client::connect(&address).await.unwrap();
    let boards = [1600, 1601]
        .map(|side| knight_client::Board::from_fn(side, side, |at| at.y > 10 && at.x == at.y));
    for _ in 0..3 {
        let cases = boards.iter().cycle().take(10).map(|board| case_on(board, (7, 0)));
        let answers: Vec<_> =
            patiently(client.solve(stream::iter(cases)).try_collect()).await.unwrap();
        assert!(answers.iter().map(moves).eq([5; 10]));
    }
}

#[test]
fn requests_are_written_only_for_a_board_that_a_server_has_taken() {
    let (server, file) =
        (Server::start(&["--max-search-area", "20"]), NamedTempFile::new().unwrap());
    let path = file.path().to_str().unwrap();
    let requests = |text: &str, flags: &[&str]| {
        fs::write(path, text).unwrap();
        client(&[&["requests", "--cases", "50"], flags].concat(), "")
    };
    let flags = ["--board", path, "--addr", &server.address];
    let written: Vec<Value> = serde_json::from_str(&requests("##.\n###\n", &flags).ok()).unwrap();
    let only_open = json!({"x": 2, "y": 0});
    assert!(written.len() == 50 && written.iter().all(|it| it["target"] == only_open));
    assert!(written[0]["board"]["id"].is_string());
    assert!(requests("...\n...\n", &flags).ok().contains(r#""width":3"#));

    requests("###\n###\n", &flags).fails(1, "no open square");
    requests(&"#....\n".repeat(5), &flags).fails(1, "limited to 20 squares");
    requests("", &flags[..2]).fails(2, "needs --addr");
    requests("", &flags[2..]).fails(2, "needs a --board");
}
