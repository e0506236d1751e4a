//! `manual OUT [SOURCE_URL]`: builds Seamwire's own manual as a site. Run it from the repository's root.

use std::error::Error;
use std::fs;
use std::path::Path;

use seamwire_codegen::site::{Page, Site, reference};

const SCHEMA_FOLDERS: [&str; 4] =
    ["schema", "examples/counter", "examples/daemon", "hosts/hyprune"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let out = arguments.next().ok_or("give the folder to write into")?;
    let readme = fs::read_to_string("README.md")?;
    let mut paths = [files_in("docs")?, files_in("docs/reference")?].concat();
    // In the order of the README's table.
    paths.sort_by_key(|path| {
        (readme.rfind(&format!("]({path})")).unwrap_or(usize::MAX), path.clone())
    });
    paths.insert(0, "README.md".to_owned());

    let pages = paths.into_iter().map(page).collect::<Result<_, _>>()?;
    let site = Site {
        title: "Seamwire".to_owned(),
        pages,
        assets: files_in("docs/images")?,
        source_url: arguments.next(),
    };
    site.files().write_to(out.as_ref())?;
    fs::create_dir_all(Path::new(&out).join("docs/images"))?;
    for image in &site.assets {
        fs::copy(image, Path::new(&out).join(image))?;
    }
    println!("{out}/index.html");
    Ok(())
}

fn files_in(folder: &str) -> std::io::Result<Vec<String>> {
    let paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    Ok(paths.iter().filter(|path| path.is_file()).map(|path| path.display().to_string()).collect())
}

/// A page of the reference is made again from its schema, to show each call in each language.
fn page(path: String) -> Result<Page, Box<dyn Error>> {
    let Some(name) = path.strip_prefix("docs/reference/").and_then(|file| file.strip_suffix(".md"))
    else {
        return Ok(Page { markdown: fs::read_to_string(&path)?, path });
    };
    let mut candidates = SCHEMA_FOLDERS.iter().map(|folder| format!("{folder}/{name}.seam"));
    let schema =
        candidates.find(|file| Path::new(file).exists()).ok_or(format!("{path} has no schema"))?;
    Ok(Page { markdown: reference(&seamwire_schema::compile(schema)?), path })
}
