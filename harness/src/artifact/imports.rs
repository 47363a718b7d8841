//! Which libraries a program or a library asks the system's loader for, and where it looks.

use std::fs::File;
use std::path::Path;

use object::{FileKind, ReadCache};

type Data<'a> = &'a ReadCache<File>;

#[derive(Debug, Default)]
pub(super) struct Imports {
    pub needed: Vec<String>,
    /// As the file spells them, with `$ORIGIN` or `@loader_path`.
    pub run_paths: Vec<String>,
    /// What libraries of this format are called: `so`, `dylib` or `dll`.
    pub extension: &'static str,
}

/// `None` for a script, a static program, and anything else that this system's loader does not link.
/// Only the headers and the tables that they point to are read.
pub(super) fn read(path: &Path) -> Option<Imports> {
    let data = &ReadCache::new(File::open(path).ok()?);
    match FileKind::parse(data).ok()? {
        #[cfg(any(test, target_os = "linux"))]
        FileKind::Elf32 => elf::<object::elf::FileHeader32<object::Endianness>>(data),
        #[cfg(any(test, target_os = "linux"))]
        FileKind::Elf64 => elf::<object::elf::FileHeader64<object::Endianness>>(data),
        #[cfg(any(test, target_os = "macos"))]
        FileKind::MachO64 => mach_o(data, [0]),
        #[cfg(any(test, target_os = "macos"))]
        FileKind::MachOFat32 => {
            use object::read::macho::{FatArch, MachOFatFile32};
            let fat = MachOFatFile32::parse(data).ok()?;
            mach_o(data, fat.arches().iter().map(|arch| arch.file_range().0))
        }
        #[cfg(any(test, windows))]
        FileKind::Pe32 => pe::<object::pe::ImageNtHeaders32>(data),
        #[cfg(any(test, windows))]
        FileKind::Pe64 => pe::<object::pe::ImageNtHeaders64>(data),
        _ => None,
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// By its segments, as the loader does: a stripped file may have no sections.
#[cfg(any(test, target_os = "linux"))]
fn elf<Elf: object::read::elf::FileHeader>(data: Data) -> Option<Imports> {
    use object::read::elf::{Dyn, ProgramHeader};
    use object::{ReadRef, StringTable, elf};

    let header = Elf::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let entries = segments.iter().find_map(|it| it.dynamic(endian, data).ok()?)?;
    let values = |tag| {
        let entries = entries.iter().take_while(|it| it.d_tag(endian) != elf::DT_NULL);
        entries.filter(move |it| it.d_tag(endian) == tag).map(|it| it.d_val(endian).into())
    };
    let (address, size): (u64, u64) = values(elf::DT_STRTAB).zip(values(elf::DT_STRSZ)).next()?;
    let offset = segments.iter().filter(|it| it.p_type(endian) == elf::PT_LOAD).find_map(|it| {
        let (start, length) = it.file_range(endian);
        let inside = address.checked_sub(it.p_vaddr(endian).into()).filter(|at| *at < length)?;
        start.checked_add(inside)
    })?;
    let table: StringTable = StringTable::new(data.read_bytes_at(offset, size).ok()?);
    let strings = |tag| values(tag).filter_map(|at| table.get(at.try_into().ok()?).ok().map(text));
    // The loader ignores the older tag where there is the newer.
    let paths = strings(elf::DT_RUNPATH).next().or_else(|| strings(elf::DT_RPATH).next());
    Some(Imports {
        needed: strings(elf::DT_NEEDED).collect(),
        run_paths: paths.iter().flat_map(|it| it.split(':')).map(str::to_owned).collect(),
        extension: "so",
    })
}

/// A universal file has one image for each processor, at these `offsets`.
#[cfg(any(test, target_os = "macos"))]
fn mach_o(data: Data, offsets: impl IntoIterator<Item = u64>) -> Option<Imports> {
    use object::macho::MachHeader64;
    use object::read::macho::{LoadCommandVariant, MachHeader};

    let mut imports = Imports { extension: "dylib", ..Imports::default() };
    for offset in offsets {
        let Ok(header) = MachHeader64::<object::Endianness>::parse(data, offset) else { continue };
        let endian = header.endian().ok()?;
        let mut commands = header.load_commands(endian, data, offset).ok()?;
        while let Some(command) = commands.next().ok()? {
            let (list, string) = match command.variant() {
                Ok(LoadCommandVariant::Dylib(it)) => (&mut imports.needed, it.dylib.name),
                Ok(LoadCommandVariant::Rpath(it)) => (&mut imports.run_paths, it.path),
                _ => continue,
            };
            list.push(text(command.string(endian, string).ok()?));
        }
    }
    Some(imports)
}

/// Windows has no run paths, and looks beside the program first.
#[cfg(any(test, windows))]
fn pe<Pe: object::read::pe::ImageNtHeaders>(data: Data) -> Option<Imports> {
    use object::LittleEndian;

    let file = object::read::pe::PeFile::<Pe, _>::parse(data).ok()?;
    let mut needed = Vec::new();
    if let Ok(Some(table)) = file.import_table() {
        let all = table.descriptors().into_iter().flatten().map_while(Result::ok);
        needed.extend(all.filter_map(|it| table.name(it.name.get(LittleEndian)).ok().map(text)));
    }
    if let Ok(Some(table)) = file.delay_load_import_table() {
        let all = table.descriptors().into_iter().flatten().map_while(Result::ok);
        let names = all.filter_map(|it| table.name(it.dll_name_rva.get(LittleEndian)).ok());
        needed.extend(names.map(text));
    }
    Some(Imports { needed, run_paths: vec!["$ORIGIN".to_owned()], extension: "dll" })
}
