//! Bad cases and malformed requests.

use knight_proto::v1::{self, ErrorCode, MapDistancesRequest, SolveRequest, solve_request::Form};
use knight_tests::{api::*, oracle::KNIGHT};
use tonic::Code;
use tonic_types::StatusExt;

use super::Server;

fn blocked_at(at: (i32, i32)) -> v1::Board {
    v1::Board { blocked: vec![square(at)], ..rectangle(8, 8) }
}

fn edited(mut request: SolveRequest, edit: impl FnOnce(&mut Form)) -> SolveRequest {
    edit(request.form.as_mut().unwrap());
    request
}

#[tokio::test]
async fn a_bad_case_has_a_code_and_the_stream_goes_on() {
    let server = Server::start(&[]);
    let without = |start, target| {
        let form = Some(Form::Single(v1::Case { size: 8, start, target, with_route: false }));
        SolveRequest { form, ..Default::default() }
    };
    for (request, code) in [
        (single((0, (0, 0), (0, 0))), ErrorCode::SizeOutOfRange),
        (single((i32::MIN, (0, 0), (0, 0))), ErrorCode::SizeOutOfRange),
        (single((1_000_000_001, (0, 0), (0, 0))), ErrorCode::SizeOutOfRange),
        (on(rectangle(8, -1), KNIGHT, single(EASY)), ErrorCode::SizeOutOfRange),
        (without(None, Some(square((0, 0)))), ErrorCode::StartMissing),
        (without(Some(square((0, 0))), None), ErrorCode::TargetMissing),
        (single((8, (-1, 0), (0, 0))), ErrorCode::StartOffBoard),
        (single((8, (0, 0), (8, 7))), ErrorCode::TargetOffBoard),
        (single((8, (0, 0), (i32::MAX, i32::MIN))), ErrorCode::TargetOffBoard),
        (on(blocked_at((0, 0)), KNIGHT, single(EASY)), ErrorCode::StartBlocked),
        (on(blocked_at((7, 0)), KNIGHT, single_with(EASY, true)), ErrorCode::TargetBlocked),
        (on(rectangle(4097, 4096), (1, 3), single(EASY)), ErrorCode::AreaOverLimit),
        (
            on(
                v1::Board { width: 1_000_000_000, height: 1_000_000_000, ..blocked_at((5, 5)) },
                KNIGHT,
                single(EASY),
            ),
            ErrorCode::AreaOverLimit,
        ),
    ] {
        let mut answers = solve(&mut server.connect().await, vec![request, single(EASY)])
            .await
            .into_iter()
            .map(answer);
        let (bad, next) = (answers.next().unwrap(), answers.next().unwrap());
        assert_eq!(
            (bad.moves, bad.error.as_ref().unwrap().code(), next.moves),
            (Some(-2), code, Some(5))
        );
        assert_ne!(bad.error.unwrap().message, "");
    }
}

#[tokio::test]
async fn a_batch_lists_its_bad_cases_in_order() {
    let server = Server::start(&["--max-search-area", "64"]);
    let mut stub = server.connect().await;
    let cases = [(0, (3, 3), (0, 0)), EASY, (0, (0, 0), (0, 8)), (0, (0, 0), (3, 3))];
    let answer = solve_batch(&mut stub, on(blocked_at((3, 3)), KNIGHT, batch(&cases))).await;
    let errors: Vec<_> = answer.errors.iter().map(|error| (error.index, error.code())).collect();
    assert_eq!(answer.moves, [-2, 5, -2, -2]);
    assert_eq!(
        errors,
        [
            (0, ErrorCode::StartBlocked),
            (2, ErrorCode::TargetOffBoard),
            (3, ErrorCode::TargetBlocked)
        ]
    );

    let answer = solve_batch(&mut stub, on(rectangle(13, 4), KNIGHT, batch(&[EASY]))).await;
    assert_eq!((answer.moves[0], answer.max_search_area), (5, 0));
    let answer = solve_batch(&mut stub, on(rectangle(17, 4), KNIGHT, batch(&[EASY]))).await;
    assert_eq!((answer.errors[0].code(), answer.max_search_area), (ErrorCode::AreaOverLimit, 64));
}

#[tokio::test]
async fn messages_arrive_whole_on_both_sides_of_the_codecs_scratch_size() {
    let server = Server::start(&[]);
    // A case takes 20 bytes of a request and 4 of a response, so both grow past 1 KiB.
    let requests = (0..300).map(|cases| batch(&vec![EASY; cases])).collect();
    let responses = solve(&mut server.connect().await, requests).await;
    for (cases, response) in responses.into_iter().enumerate() {
        assert_eq!(batch_answer(response).moves, vec![5; cases]);
    }
}

#[tokio::test]
async fn a_batch_may_be_empty_or_full_of_bad_cases() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    assert_eq!(solve_batch(&mut stub, batch(&[])).await, v1::BatchAnswer::default());
    // The stub refuses a response over 4 MiB.
    assert_eq!(
        solve_batch(&mut stub, batch(&vec![(0, (0, 0), (0, 0)); 65_536])).await.errors.len(),
        65_536
    );
}

#[tokio::test]
async fn a_malformed_request_ends_the_stream_after_the_answers_before_it() {
    let server = Server::start(ALWAYS_SEARCH);
    let short_column = |form: &mut Form| {
        if let Form::Batch(batch) = form {
            batch.target_y.clear();
        }
    };
    for (request, field) in [
        (SolveRequest::default(), "form"),
        (edited(batch(&[EASY]), short_column), "batch.target_y"),
        (SolveRequest { board: None, ..on(rectangle(8, 8), KNIGHT, batch(&[EASY])) }, "batch.size"),
        (SolveRequest { board: Some(rectangle(8, 8)), ..batch(&[EASY]) }, "batch.size"),
        (SolveRequest { board: Some(rectangle(8, 8)), ..single(EASY) }, "single.size"),
        (on(rectangle(8, 8), (0, 0), single(EASY)), "leaper"),
        (on(blocked_at((8, 0)), KNIGHT, single(EASY)), "board.blocked[0]"),
        (
            on(
                v1::Board { blocked_bitmap: vec![0; 7].into(), ..rectangle(8, 8) },
                KNIGHT,
                single(EASY),
            ),
            "board.blocked_bitmap",
        ),
    ] {
        let slow = single((900, (0, 0), (899, 899)));
        // Enough after it that the caller is still sending when the stream ends.
        let requests = [vec![slow, single(EASY), request], vec![single(EASY); 50_000]].concat();
        let (responses, status) = exchange(&mut server.connect().await, requests).await;
        assert_eq!((responses.len(), status.code()), (2, Code::InvalidArgument), "{status:?}");
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
    }
}

#[tokio::test]
async fn a_bad_case_fails_a_unary_call_or_a_map() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let reason =
        |status: tonic::Status| (status.code(), status.get_details_error_info().unwrap().reason);

    let status = stub.solve_one(one((8, (0, 0), (8, 7)))).await.unwrap_err();
    assert_eq!(reason(status), (Code::InvalidArgument, "ERROR_CODE_TARGET_OFF_BOARD".into()));

    let from_corner = MapDistancesRequest { start: Some(square((0, 0))), ..Default::default() };
    let status = stub
        .map_distances(MapDistancesRequest { size: 4097, ..from_corner.clone() })
        .await
        .unwrap_err();
    assert_eq!(reason(status), (Code::InvalidArgument, "ERROR_CODE_AREA_OVER_LIMIT".into()));

    let status = stub
        .map_distances(MapDistancesRequest { board: Some(blocked_at((0, 0))), ..from_corner })
        .await
        .unwrap_err();
    assert_eq!(reason(status), (Code::InvalidArgument, "ERROR_CODE_START_BLOCKED".into()));
}

#[tokio::test]
async fn each_answer_is_sent_without_waiting_for_the_next_request() {
    let server = Server::start(&[]);
    let mut call = OpenCall::start(&mut server.connect().await).await.unwrap();
    for (id, case, moves) in [(7, EASY, 5), (u64::MAX, (4, (0, 0), (0, 0)), 0)] {
        call.requests.send(SolveRequest { id, ..single(case) }).unwrap();
        let response = call.next().await.unwrap();
        assert_eq!((response.id, answer(response).moves), (id, Some(moves)));
    }
}
