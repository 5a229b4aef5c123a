//! SSH signatures on records. `ssh-keygen` signs, so ziac never reads a private key; checking needs no program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ssh_key::{PublicKey, SshSig};

use crate::{Refusal, program};

/// Keeps a signature that was made for another purpose from counting here.
const NAMESPACE: &str = "ziac-approval";

pub(super) fn verify(key: &str, text: &str, signature: &str) -> bool {
    let (key, signature) = (public_key(key), SshSig::from_pem(signature));
    key.zip(signature.ok()).is_some_and(|(key, signature)| key.verify(NAMESPACE, text.as_bytes(), &signature).is_ok())
}

/// Signs with `file`, or else the file in `~/.ssh` that holds `key`, or else the agent.
pub(super) fn sign(identity: &str, key: &str, file: Option<&Path>, text: &str) -> Result<String, Refusal> {
    let scratch = program::scratch()?;
    let (message, public) = (scratch.path().join("record"), scratch.path().join("key.pub"));
    fs::write(&message, text)
        .and_then(|()| fs::write(&public, format!("{key}\n")))
        .map_err(|cause| Refusal::cannot_write(scratch.path(), cause))?;
    let failed = |cause: String| {
        let action = "add that key to your SSH agent, or name its file with `--key`";
        Refusal::failed(format!("`{identity}` decides only by signing with their key in the spec: {cause}"), action)
    };
    let file = file.map(Path::to_owned).or_else(|| usual_file(key)).unwrap_or(public);
    program::run(Command::new("ssh-keygen").args(["-Y", "sign", "-n", NAMESPACE, "-f"]).arg(file).arg(&message))
        .map_err(failed)?;
    let signature = fs::read_to_string(message.with_extension("sig")).map_err(|cause| failed(cause.to_string()))?;
    if verify(key, text, &signature) { Ok(signature) } else { Err(failed("another key signed".into())) }
}

fn public_key(text: &str) -> Option<PublicKey> {
    PublicKey::from_openssh(&text.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).ok()
}

/// Given a `.pub` file, `ssh-keygen` asks the agent, and then looks for the private key beside it.
fn usual_file(key: &str) -> Option<PathBuf> {
    let wanted = public_key(key)?;
    let files = fs::read_dir(std::env::home_dir()?.join(".ssh")).ok()?.flatten().map(|entry| entry.path());
    let mut public = files.filter(|path| path.extension().is_some_and(|extension| extension == "pub"));
    public.find(|path| fs::read_to_string(path).is_ok_and(|text| public_key(&text).as_ref() == Some(&wanted)))
}
