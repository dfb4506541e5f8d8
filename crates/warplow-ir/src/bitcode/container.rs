//! The files that bitcode comes in: bare, behind a wrapper's header, in a section of an ELF object, and in archives.

use super::UNITS_PER_BYTE;
use crate::{Error, Pos, Result};
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

const BARE: &[u8] = b"BC\xc0\xde";
const WRAPPER: &[u8] = b"\xde\xc0\x17\x0b";
const ELF: &[u8] = b"\x7fELF";

pub fn is_archive(file: &[u8]) -> bool {
    file.starts_with(b"!<arch>\n") || file.starts_with(b"!<thin>\n")
}

pub fn is_binary(file: &[u8]) -> bool {
    is_archive(file) || [BARE, WRAPPER, ELF].iter().any(|magic| file.starts_with(magic))
}

/// The bitcode of each module in a binary file, with where it starts. Members of an archive that hold none, such as
/// rustc's metadata, are passed over.
pub fn modules(file: &[u8]) -> Result<Vec<(&[u8], Pos)>> {
    let fault = |message: String| Error::at(Pos::UNKNOWN, message);
    let mut found = Vec::new();
    if is_archive(file) {
        let malformed = |error: object::Error| fault(format!("the archive is malformed: {error}"));
        let archive = ArchiveFile::parse(file).map_err(malformed)?;
        if archive.is_thin() {
            return Err(fault("a thin archive is not supported; name its members instead".into()));
        }
        for member in archive.members() {
            found.extend(bitcode_in(member.and_then(|member| member.data(file)).map_err(malformed)?));
        }
    } else {
        found.extend(bitcode_in(file));
    }
    if found.is_empty() {
        return Err(fault("this file holds no LLVM bitcode".into()));
    }
    let position = |part: &[u8]| Pos(((part.as_ptr().addr() - file.as_ptr().addr()) * UNITS_PER_BYTE) as u32);
    Ok(found.into_iter().map(|part| (part, position(part))).collect())
}

fn bitcode_in(mut file: &[u8]) -> Option<&[u8]> {
    if file.starts_with(ELF) {
        let object = ElfFile64::<LittleEndian>::parse(file).ok()?;
        file = object.section_by_name(".llvmbc").or_else(|| object.section_by_name(".llvm.lto"))?.data().ok()?;
    }
    if file.starts_with(WRAPPER) {
        let field = |index: usize| Some(u32::from_le_bytes(*file.get(4 * index..)?.first_chunk()?) as usize);
        file = file.get(field(2)?..)?.get(..field(3)?)?;
    }
    file.starts_with(BARE).then_some(file)
}
