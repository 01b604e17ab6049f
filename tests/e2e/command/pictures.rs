//! `show` and `map`.

use std::{
    fs,
    io::{Cursor, Write},
};

use knight_tests::{
    Client, Terminal, binary, client, command,
    oracle::{Board, KNIGHT},
    repository,
};

/// What a command shows on a terminal of 60x24, up to `last_words`.
fn at_terminal(args: &str, no_color: bool, last_words: &str) -> String {
    let mut terminal = Terminal::new(60, 24);
    let mut process = command(binary("knight-client"))
        .args(args.split(' '))
        .envs(no_color.then_some(("NO_COLOR", "1")))
        .stdout(terminal.stream())
        .spawn()
        .unwrap();
    let screen = terminal.wait_for(last_words);
    assert!(process.wait().unwrap().success());
    screen
}

#[test]
fn show_numbers_the_steps_between_the_marks_of_a_board() {
    let picture = client(&["show", "--board", "-"], "K#..H\n#...*\n.#...\n").ok();
    assert_eq!(picture, "2\n  0 1 2 3 4\n0 0 # . . 2\n1 # . 1 . #\n2 . # . . .\n");
}

#[test]
fn show_marks_the_ends_when_there_is_no_route() {
    assert_eq!(
        client(&["show", "a1", "b2", "--size", "3"], "").ok(),
        "-1\n  a b c\n3 . . .\n2 . T .\n1 S . .\n"
    );
}

#[test]
fn a_bad_square_or_board_is_bad_input() {
    client(&["show", "a1", "8,0"], "").fails(1, "the target 8,0 is off the 8x8 board");
    client(&["map", "i1"], "").fails(1, "the start i1 is off the 8x8 board: expected a1 to h8");
    client(&["map", "1,0", "--board", "-"], ".#\n").fails(1, "the start 1,0 is blocked");
    client(&["map", "a1", "--size", "5000"], "").fails(1, "16777216");
    client(&["map", "--board", "-"], "K.\n.?\n").fails(1, "line 2, column 2");
}

#[test]
fn map_prints_a_row_a_line() {
    assert_eq!(client(&["map", "--board", "-"], "S..\n...\n..#\n").ok(), "0 3 2\n3 -1 1\n2 1 -1\n");
    let printed = client(&["map", "70,3", "--size", "130x90"], "").ok();
    assert_eq!(printed.lines().count(), 90);
    assert!(
        printed
            .split_whitespace()
            .map(|word| word.parse::<i32>().unwrap())
            .eq(Board::open(130, 90).distances(KNIGHT, (70, 3)))
    );
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    for args in ["show a1 h8", "map a1"] {
        assert!(at_terminal(args, false, "h").contains('\u{1b}'));
        assert!(!at_terminal(args, true, "\n1 0").contains('\u{1b}'));
    }
}

#[test]
fn a_board_larger_than_the_terminal_still_fits() {
    for (args, last_words) in [
        ("map 0,0 --size 500x200", "--image"),
        ("show 0,0 499,199 --size 500x200", "the squares.\n"),
        ("show 0,0 299,299 --size 300", "the squares.\n"),
        ("show 0,0 99,9 --size 100x10", "99,9\n"),
        ("map 0,0 --size 300", "--image.\n"),
        ("show 999999990,5 999999999,0 --size 1000000000", "board."),
    ] {
        let screen = at_terminal(args, true, last_words);
        assert!(
            (5..24).contains(&screen.lines().count())
                && screen.lines().all(|line| line.chars().count() <= 60),
            "{screen}"
        );
    }
}

#[test]
fn a_picture_that_scrolls_the_count_away_repeats_it() {
    assert!(at_terminal("show 0,0 0,40 --size 5x41", true, "\n20 moves.\n").starts_with("20\n"));
}

#[test]
fn squares_may_be_spelled_as_in_judge_input() {
    let run = |args: &str| client(&args.split(' ').collect::<Vec<_>>(), "");
    for (spelled, plain) in [
        ("show 0 0 7 0", "show 0,0 7,0"),
        ("show a8 7 0", "show a8 7,0"),
        ("show 7 0 --from 0,0", "show 0,0 7,0"),
        ("show 100 0 0 30 50", "show 0,0 30,50 --size 100"),
        ("map 3 4", "map 3,4"),
    ] {
        assert_eq!(run(spelled).ok(), run(plain).ok(), "{spelled}");
    }
    run("show 0 0 7").fails(2, "TO is \"7\"");
    run("show a1 b3 c5").fails(2, "found \"c5\" after FROM and TO");
    run("show 8 0 0 7 0 --size 9").fails(2, "--size cannot apply");
}

#[test]
fn a_square_off_a_board_that_nobody_chose_points_to_size() {
    const HINT: &str = "expected 0,0 to 7,7; --size changes the board\n";
    client(&["show", "0,0", "30,50"], "").fails(1, HINT);
    client(&["map", "30,50"], "").fails(1, HINT);
    client(&["--format", "pairs"], "0 0 30 50").fails(1, HINT);
    client(&["show", "0,0", "30,50", "--size", "8"], "").fails(1, "7,7\n");
    client(&[], "1 8 0 0 30 50").fails(1, "7,7\n");
}

#[test]
fn an_image_has_a_colour_for_each_distance() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("map.png");
    for (size, dimensions, colours) in
        [("8", (768, 768), 7), ("2x3", (512, 768), 3), ("2000x1", (2000, 1), 2)]
    {
        assert_eq!(
            client(&["map", "0,0", "--size", size, "--image", path.to_str().unwrap()], "").ok(),
            ""
        );
        let (found, pixels) = decode_png(fs::read(&path).unwrap());
        let distinct: std::collections::HashSet<_> = pixels.chunks(3).collect();
        assert_eq!((found, distinct.len()), (dimensions, colours));
    }
}

/// An image's width and height, and its pixels.
fn decode_png(file: Vec<u8>) -> ((u32, u32), Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    ((info.width, info.height), pixels)
}

/// The SVG file that a command writes, with what the command printed.
struct Figure {
    svg: String,
    stdout: String,
}

impl Figure {
    fn draw(args: &str, board: &str) -> Self {
        let folder = tempfile::TempDir::new().unwrap();
        let path = folder.path().join("figure.svg");
        let args: Vec<&str> = args.split(' ').chain(["--image", path.to_str().unwrap()]).collect();
        let stdout = client(&args, board).ok();
        let svg = fs::read_to_string(path).unwrap();
        assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"));
        let figure = Self { svg, stdout };
        let [width, height] = ["width", "height"].map(|name| attribute(&figure.svg, name));
        for (text, x, y) in figure.texts() {
            assert!((0.0..width).contains(&x) && (0.0..height).contains(&y), "{text} is cut off");
        }
        figure
    }

    fn elements(&self, name: &str) -> impl Iterator<Item = &str> {
        self.svg.lines().filter(move |line| line[1..].starts_with(name))
    }

    /// Each text, with its position.
    fn texts(&self) -> impl Iterator<Item = (&str, f64, f64)> {
        self.elements("text").map(|line| {
            let text = line.split(['>', '<']).nth(2).unwrap();
            (text, attribute(line, "x"), attribute(line, "y"))
        })
    }

    fn words(&self) -> String {
        self.texts().map(|(text, ..)| text).collect::<Vec<_>>().join(" ")
    }

    /// The text that is drawn in a square, which is found by the labels on the axes.
    fn text_at(&self, column: &str, row: &str) -> Option<&str> {
        let (_, left, _) = self.texts().find(|label| label.0 == column).unwrap();
        let (.., top) = self.texts().find(|label| label.0 == row).unwrap();
        let is_there = |&(_, x, y): &(&str, f64, f64)| (x - left).hypot(y - top) < 4.0;
        self.texts().find(is_there).map(|(text, ..)| text)
    }
}

fn attribute(element: &str, name: &str) -> f64 {
    let (_, rest) = element.split_once(&format!(" {name}=\"")).unwrap();
    rest.split_once('"').unwrap().0.parse().unwrap()
}

#[test]
fn a_routes_figure_numbers_its_squares_and_has_an_arrow_for_each_move() {
    let figure = Figure::draw("show a1 c5 --size 4x5", "");
    assert_eq!(figure.stdout, "2\n");
    assert!(figure.words().starts_with("Knight from a1 to c5: 2 moves 4 × 5 board a b c d 1 2"));
    let steps = [("a", "1"), ("b", "3"), ("c", "5"), ("d", "1")].map(|(x, y)| figure.text_at(x, y));
    assert_eq!(steps, [Some("0"), Some("1"), Some("2"), None]);
    assert_eq!(figure.elements("polygon").count(), 2);
    assert!(figure.words().contains("Start Target") && !figure.words().contains("Blocked"));
}

#[test]
fn the_axes_are_in_the_notation_of_the_input() {
    for (args, title_and_axes) in [
        ("show 0,0 2,1 --size 3x2", "from (0,0) to (2,1): 1 move 3 × 2 board 0 1 2 0 1 x y"),
        ("show 1,1 3,2 --size 3x2 --one-based", "(3,2): 1 move 3 × 2 board 1 2 3 1 2 x y"),
        ("map 1,1 --size 3x2 --one-based", "(1,1): moves to each square 3 × 2 board 1 2 3 1 2 x y"),
        ("map a1 --size 3x2 --leaper 0,1", "(0, 1) leaper from a1: moves to each square"),
    ] {
        let words = Figure::draw(args, "").words();
        assert!(words.contains(title_and_axes), "{words}");
    }
}

#[test]
fn a_figure_with_no_route_marks_the_ends_and_the_blocked_squares() {
    let figure = Figure::draw("show a3 c1 --board -", "...\n..#\n.#.\n");
    assert_eq!(figure.stdout, "-1\n");
    assert_eq!([figure.text_at("a", "3"), figure.text_at("c", "1")], [Some("S"), Some("T")]);
    assert!(figure.words().contains("no route") && figure.words().ends_with("Blocked"));
    let last = figure.elements("rect").last().unwrap();
    let blocked = last.split_once(" fill=").unwrap().1;
    let count = figure.elements("rect").filter(|it| it.ends_with(blocked)).count();
    assert_eq!(count, 3, "two squares and the legend's sample");
}

#[test]
fn a_long_route_is_cropped_and_numbered_only_where_there_is_room() {
    let figure = Figure::draw("show 5,5 200005,100005 --size 1000000000", "");
    assert!(figure.words().contains("100000 moves Part of the 1000000000 × 1000000000 board"));
    assert!((5..50).contains(&figure.elements("polygon").count()));
    assert!(figure.svg.len() < 2_000_000);
}

#[test]
fn a_maps_figure_has_a_legend_and_the_distances_if_they_fit() {
    let figure = Figure::draw("map a3 --board -", "...\n...\n..#\n");
    let rows =
        ["3", "2", "1"].map(|y| ["a", "b", "c"].map(|x| figure.text_at(x, y).unwrap_or("-")));
    assert_eq!(rows, [["0", "3", "2"], ["3", "-", "1"], ["2", "1", "-"]]);
    assert!(figure.words().ends_with("Moves 0 1 2 3 Start Blocked Unreachable"));
    assert_eq!(figure.stdout, "");

    let large = Figure::draw("map 0,0 --size 100", "");
    assert!(large.texts().count() < 100 && large.words().ends_with(" 67 Start"));
}

#[test]
fn squares_overlap_so_that_no_viewer_shows_a_gap_and_their_labels_do_not() {
    let figure = Figure::draw("map 0,0 --size 30x18", "");
    let squares: Vec<&str> = figure.elements("rect").skip(1).collect();
    let [first, second] =
        [0, 1].map(|at| ["x", "width", "height"].map(|it| attribute(squares[at], it)));
    let side = second[0] - first[0];
    assert!(first[1] > side + 1.0 && first[2] > side + 1.0);

    // A digit of the widest usual typeface takes 0.64 of the font's size.
    let label = figure.elements("text").find(|it| it.contains("#ffffff")).unwrap();
    assert!(2.0 * 0.64 * attribute(label, "font-size") < 0.75 * side, "{label}");
}

#[test]
fn a_large_map_of_a_piece_that_keeps_its_colour_has_no_grey_to_blend_with() {
    let [small, large] =
        [20, 120].map(|size| Figure::draw(&format!("map 0,0 --leaper 1,3 --size {size}"), ""));
    assert!(small.svg.contains("#c8c8c8") && small.words().ends_with("Unreachable"));
    assert!(!large.svg.contains("#c8c8c8") && large.words().contains("Each 2 × 2 block"));
}

#[test]
fn boards_of_every_shape_give_a_figure() {
    for args in [
        "show a1 a1 --size 1",
        "map a1 --size 1",
        "map 0,0 --size 20000x1 --leaper 0,1",
        "map a1 --size 2x3000",
        "show 0,0 0,2999 --size 3x3000",
        "show 0,0 2999,0 --size 3000 --leaper 1,1",
        "show 999999990,999999990 1000000000,1000000000 --one-based --size 1000000000",
    ] {
        let svg = Figure::draw(args, "").svg;
        let mut shapes = svg.lines().filter(|line| !line.starts_with("<image"));
        assert!(!shapes.any(|line| line.contains("NaN") || line.contains("inf")), "{args}");
    }
}

#[test]
fn a_large_map_is_an_image_that_would_stay_under_10_mb_at_4000_by_4000() {
    // A fortieth of that board is quick to test. Scattered blocks are what compresses worst.
    let mut random = fastrand::Rng::with_seed(1);
    let mut square = |x| if x < 3000 && random.u8(..5) >= 2 { '.' } else { '#' };
    let mut rows: Vec<String> = (0..100).map(|_| (0..4000).map(&mut square).collect()).collect();
    rows[..3].fill(".".repeat(4000));
    let figure = Figure::draw("map 0,0 --board -", &rows.join("\n"));
    assert!(40 * figure.svg.len() < 10_000_000, "{} bytes", figure.svg.len());

    let encoded = figure.svg.split_once("base64,").unwrap().1.split_once('"').unwrap().0;
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(encoded.as_bytes()).unwrap();
    let png = command("base64").arg("-d").arg(file.path()).output().unwrap().stdout;
    let (dimensions, pixels) = decode_png(png);
    assert_eq!(dimensions, (1334, 34), "a pixel is 3x3 squares");
    let (yellow, black) = ([253, 231, 37], [24, 24, 24]);
    assert!(pixels.starts_with(&yellow) && pixels.ends_with(&black));
}

#[test]
fn the_files_name_chooses_the_format() {
    let folder = tempfile::TempDir::new().unwrap();
    let run = |args: &str| {
        let mut client = command(binary("knight-client"));
        Client::spawn(client.args(args.split(' ')).current_dir(&folder)).finish()
    };
    run("show a1 b3 --image route.png").fails(2, "must end in .svg");
    run("map a1 --image map.pdf").fails(2, "must end in .svg or .png");
    run("map a1 --image map").fails(2, "must end in .svg or .png");
    run("show a1 b3 --image none/route.svg").fails(1, "cannot write none/route.svg");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    run("map a1 --image map.SVG").ok();
    run("map a1 --image map.png").ok();
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    assert!(read("map.SVG").starts_with(b"<svg") && read("map.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_picture_in_the_docs_is_what_show_draws() {
    let shipped = fs::read_to_string(repository().join("docs/route.svg")).unwrap();
    let is_current = Figure::draw("show a1 h8", "").svg == shipped;
    assert!(is_current, "run: knight-client show a1 h8 --image docs/route.svg");
}
