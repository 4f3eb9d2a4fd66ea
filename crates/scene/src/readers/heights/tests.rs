use super::*;

const CLEAN: &str = "0.5,1.5,-2\n3,4.25,5\n";
const ROWS: [[f64; 3]; 2] = [[0.5, 1.5, -2.0], [3.0, 4.25, 5.0]];
const ESRI: &str =
    "ncols 3\nNROWS 2\nxllcorner 95\nyllcenter 200\ncellsize 10\nNODATA_value -3.4028234663852886e+38\n";
/// A hillside, none of whose edges is level or straight.
const HILL: &str =
    "5.1,5.3,5.6,5.7,5.9\n5.2,5.5,5.7,5.9,6\n5.4,5.6,5.9,6,6.3\n5.5,5.8,6,6.2,6.4\n5.7,5.9,6.1,6.4,6.5\n";

fn sized() -> Survey<'static> {
    Survey { has_size: true, ..Survey::default() }
}

fn laid_out(name: &str) -> Survey<'static> {
    Survey { layout: LAYOUTS.iter().find(|it| it.0 == name).map(|it| it.1), ..sized() }
}

#[track_caller]
fn grid(text: &str, survey: Survey<'_>) -> (Vec<Vec<f64>>, Option<[DVec3; 2]>) {
    match parse(text.as_bytes(), survey) {
        Ok((Ground::Grid(rows, corners), _)) => (rows, corners),
        other => panic!("{text:?}: {other:?}"),
    }
}

fn with_index(text: &str, labels: impl Fn(usize) -> usize) -> String {
    text.lines().enumerate().map(|(number, row)| format!("{},{row}\n", labels(number))).collect()
}

#[test]
fn grids_are_read_as_people_save_them() {
    for text in [
        CLEAN,
        &CLEAN.replace(',', ";").replace('.', ","),
        &CLEAN.replace(',', " ").replace('.', ","),
        &CLEAN.replace(',', ", "),
        &CLEAN.replace(',', "\t"),
        &(CLEAN.replace('\n', ",,\r\n\r\n") + ",,,,\r\n"),
        &format!("Survey of 2020,,\n# metres, with x to the east, y to the north and z up\n{CLEAN}"),
        "0,1,2\n0.5,1.5,-2.0\n3.0,4.25,5.0\n",
        &format!(",0,1,2\n{}", with_index(CLEAN, |row| row)),
    ] {
        assert_eq!(grid(text, sized()), (ROWS.map(Vec::from).to_vec(), None), "{text:?}");
    }
}

#[test]
fn slopes_and_hills_are_not_taken_for_labels() {
    let ramp = |rise: usize| {
        (0..6)
            .map(|row| (0..6).map(|it| format!("{} ", it + rise * row)).collect::<String>() + "\n")
            .collect()
    };
    for text in [HILL.to_owned(), ramp(0), ramp(1), ramp(7)] {
        assert_eq!(grid(&text, sized()), grid(&text, laid_out("heights")));
    }
}

#[test]
fn coordinates_give_the_extent_and_the_order_of_the_rows() {
    let corners = [DVec3::new(100.0, 200.0, 0.0), DVec3::new(120.0, 210.0, 0.0)];
    let list = "120 200 5\n100 210 0.5\n110 200 4.25\n110 210 1.5\n100 200 3\n120 210 -2\n";
    for text in [
        &format!("{ESRI}0.5 1.5\n-2 3\n4.25 5"),
        list,
        &format!("Easting Northing Elevation\n{list}"),
        "id,z (cm),x (m),y (m)\n1,50,100,210\n2,150,110,210\n3,-200,120,210\n4,300,100,200\n5,425,110,200\n6,500,120,200\n",
        ",100,110,120\n200,3,4.25,5\n210,0.5,1.5,-2\n",
        "y\\x;120;110;100\n210;-2;1,5;0,5\n200;5;4,25;3\n",
    ] {
        assert_eq!(grid(text, sized()), (ROWS.map(Vec::from).to_vec(), Some(corners)), "{text:?}");
    }
}

#[test]
fn a_corner_that_names_an_axis_shows_coordinates() {
    let turned = "x,200,210\n100,3,0.5\n110,4.25,1.5\n120,5,-2\n";
    assert!(parse(turned.as_bytes(), sized()).unwrap_err().cause.contains("transposed_coordinates"));
    assert_eq!(grid(turned, laid_out("transposed_coordinates")).0, ROWS);
    // These are coordinates, though they count from 0.
    assert_eq!(grid("y,0,1,2\n0,3,4.25,5\n1,0.5,1.5,-2\n", sized()).0, ROWS);
}

#[test]
fn labels_and_stand_ins_are_no_points_of_a_list() {
    let list = "0.0,0.0,3.0\n1.0,0.0,4.25\n2.0,0.0,5.0\n0.0,1.0,0.5\n1.0,1.0,1.5\n2.0,1.0,-2.0\n";
    let format =
        &Format { columns: Some(["", "x", "y", "z"].map(str::to_owned).to_vec()), ..Format::default() };
    assert_eq!(grid(&format!("0,1,2\n{list}"), sized()).0, ROWS);
    assert_eq!(
        grid(&format!(",0,1,2\n{}", with_index(list, |row| row)), Survey { format, ..sized() }).0,
        ROWS
    );
    assert_eq!(grid("0,1,2\n1,1,3\n0,0,4\n1,0,5\n", sized()).0, [[2.0, 3.0], [4.0, 5.0]]);
    for (header, stand_in) in [("", "-9999"), ("x,y,z\n", "32767"), ("x_m,y_m,z_m\n", "nan")] {
        let text = format!("{header}{list}3.0,0.0,{stand_in}\n3.0,1.0,{stand_in}\n");
        assert!(parse(text.as_bytes(), Survey::default()).unwrap_err().cause.contains("has no height"));
        assert_eq!(grid(&text, Survey { fills_gaps: true, ..Survey::default() }).0, ROWS);
    }
}

#[test]
fn a_long_list_with_more_columns_is_told_from_a_strip_of_ground() {
    let table = |row: &dyn Fn(f64, f64) -> String| {
        (0..40).map(|it| row(f64::from(it % 5), f64::from(it / 5))).collect::<String>()
    };
    let points = table(&|x, y| format!("{x},{y},{}\n", 0.125 * x.sin()));
    let shaded = table(&|x, y| format!("{x},{y},{},{}\n", 0.125 * x.sin(), 40.0 * y));
    for text in
        [shaded, with_index(&points, |row| row + 1), format!(",0,1,2\n{}", with_index(&points, |row| row))]
    {
        assert!(parse(text.as_bytes(), sized()).unwrap_err().cause.contains("list of points"), "{text}");
    }
    let twisted = table(&|x, y| {
        [0.0, 0.1, 0.2, 0.3].map(|slope| format!("{} ", 0.3 + slope * (x + 5.0 * y).sin())).concat() + "\n"
    });
    assert_eq!(grid(&twisted, sized()), grid(&twisted, laid_out("heights")));
}

#[test]
fn scattered_points_become_triangles_that_cover_them() {
    let text = "0 0 1\n4 0 1\n4 3 2\n0 3 2\n1 1.5 7\n2.5 2 0\n";
    let Ok((Ground::Scattered(mesh), _)) = parse(text.as_bytes(), Survey::default()) else { panic!() };
    let corners = mesh.triangles.iter().map(|triangle| triangle.map(|it| mesh.vertices[it as usize]));
    assert_eq!(corners.map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).sum::<f64>(), 12.0);
    assert!(mesh.triangles.len() == 6 && mesh.vertices.contains(&DVec3::new(1.0, 1.5, 7.0)));
}

#[test]
fn the_scene_settles_labels_and_fills_gaps() {
    let hill = grid(HILL, sized()).0;
    assert_eq!(grid(&format!("0,10,20,30,40\n{HILL}"), laid_out("header")).0, hill);
    assert_eq!(grid(&format!("a,b,c,d,e\n{HILL}"), laid_out("header")).0, hill);
    assert_eq!(grid(&with_index(HILL, |row| 10 * row), laid_out("index")).0, hill);
    let from_r = format!("V1,V2,V3,V4,V5\n{}", with_index(HILL, |row| row + 1));
    for text in [&from_r, &format!(",{from_r}")] {
        assert!(parse(text.as_bytes(), sized()).unwrap_err().cause.contains("\"header_and_index\""));
        assert_eq!(grid(text, laid_out("header_and_index")).0, hill);
    }
    let filling = Survey { fills_gaps: true, ..sized() };
    assert_eq!(grid("1,1,1,1\n,,,\n3,3,3,3\n", filling).0[1], [2.0; 4]);
    assert_eq!(grid(&format!("{ESRI}1 -3.402823e+38 nan\n1 1 -3.402823e+38\n"), filling).0, [[1.0; 3]; 2]);
}

#[test]
fn doubtful_maps_are_refused_with_line_and_cause() {
    let strip: String = (0..20).map(|it| format!("{} {} 1\n", it * 7 % 20, it * 3 % 11)).collect();
    for (text, line, cause) in [
        (&*CLEAN.replace("4.25", ""), Some(2), "column 2 has no height; fill_gaps"),
        (&CLEAN.replace("0.5", ""), Some(1), "column 1 has no height"),
        (&CLEAN.replace("0.5", "nan"), Some(1), "column 1 has no height"),
        (&CLEAN.replace("4.25", "-9999"), Some(2), "column 2 has no height"),
        (&CLEAN.replace("1.5", "wet"), Some(1), "column 2: `wet`"),
        (&CLEAN.replace("0.5", "#REF!"), Some(1), "column 1: `#REF!`"),
        (&CLEAN.replace(",5\n", "\n"), Some(2), "has 2 heights"),
        ("1,1,1\n,,\n1,1,1\n", Some(2), "the row has no heights"),
        ("1,250\t900\n2,400\t700\n", None, "decimal_mark"),
        (&format!("a,b,c\n{CLEAN}"), Some(1), "layout = \"header\""),
        (&format!("# heights in mm\n{CLEAN}"), Some(1), "`length_unit`"),
        (&format!("0,10,20,30,40\n{HILL}"), Some(1), "layout = \"header\""),
        (&with_index(HILL, |row| 10 * row), Some(1), "layout = \"index\""),
        (
            &format!("0,0,10,20,30,40\n{}", with_index(HILL, |row| 10 * row)),
            Some(1),
            "layout = \"coordinates\"",
        ),
        (&format!("{CLEAN}# heights in mm\n"), Some(3), "`length_unit`"),
        ("# N E H\n0 0 1\n0 1 1\n1 0 1\n1 1 2\n", Some(1), "`columns`"),
        (&strip, Some(1), "layout = \"points\""),
        ("x y z\n0 0 1\n0 0 2\n", None, "two heights at x = 0, y = 0"),
        ("x y z\n0 0 1\n1 1 2\n2 2 2\n", None, "one line"),
        (&format!("{ESRI}1 1 1\n"), Some(7), "cut short"),
        (&format!("{ESRI}1 1 1\n1 1 1\n1\n"), Some(9), "more than the 2 rows"),
        (&format!("{ESRI}1 1 1\n1 -3.402823e+38 1\n"), Some(8), "column 2 has no height"),
        (&ESRI.replace("ncols 3", "ncols 1e12"), None, "more than the"),
        ("heights\n", None, "no rows"),
    ] {
        let error = parse(text.as_bytes(), sized()).unwrap_err();
        assert!(error.line == line && error.cause.contains(cause), "{text:?}: {error:?}");
    }
}
