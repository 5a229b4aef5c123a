//! What each tool does. `check` answers from a database that stays warm; the others are the commands themselves.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use ziac_codegen::direct::Offer;
use ziac_codegen::shell_word;
use ziac_core::report::Report;
use ziac_core::words::all_of;
use ziac_core::{Database, SPEC_FILE, check_layer, configurations, rules};
use ziac_decide::{Caller, Request, library};
use ziac_project::{Refusal, field_path};

use super::brief;
use super::child::Call;
use super::fence::{Fence, specs_in};

type Answer = Result<Value, Refusal>;

/// The entries of a code with more rules than this come without their examples.
const MOST_EXAMPLES: usize = 4;

pub struct Tools {
    fence: Fence,
    offer: Offer,
    warm: Mutex<Option<Database>>,
}

/// Those of every tool but `decide`. Which of them a tool takes, and needs, is in its type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: Option<String>,
    name: String,
    field: Option<String>,
    against: Option<String>,
    config: Option<String>,
    no_eval: bool,
    version: Option<String>,
    page: Option<String>,
    anchor: String,
}

impl Tools {
    pub fn new(root: PathBuf) -> Self {
        Self { fence: Fence { root }, offer: super::offer(), warm: Mutex::default() }
    }

    /// Nothing where there is no such tool.
    pub async fn call(
        &self,
        tool: &str,
        given: Map<String, Value>,
        context: &RequestContext<RoleServer>,
    ) -> Option<Answer> {
        let schema = self.offer.get(tool)?;
        Some(match tool {
            "decide" => self.decide(given, context).await,
            _ => match read(tool, schema, given) {
                Ok(arguments) => self.run(tool, arguments, Call::new(context)).await,
                Err(refusal) => Err(refusal),
            },
        })
    }

    async fn run(&self, tool: &str, given: Arguments, mut call: Call<'_>) -> Answer {
        let path = given.path.as_deref().unwrap_or(".");
        let readable = || self.fence.sealed(self.fence.readable(path)?);
        let writable = || self.fence.sealed(self.fence.inside(path)?);
        let flag = |name: &str, value: &Option<String>| Vec::from_iter(value.iter().map(|it| format!("--{name}={it}")));
        let (mut flags, field) = (flag("config", &given.config), given.field.as_deref());
        let report = match tool {
            "check" => return self.check(self.fence.readable(path)?),
            "list_spec_versions" | "get_spec" | "resolve_citation" => return self.look_up(tool, given).await,
            "build" => {
                flags.extend(given.no_eval.then(|| "--no-eval".into()));
                return self.build(&writable()?, &flags, call).await;
            }
            "eval" => {
                let dir = writable()?;
                return Ok(self.verdict(&call.ziac(tool, &flags, &[&dir]).await?, &dir));
            }
            "handover" => call.ziac(tool, &flags, &[&writable()?]).await?,
            "explain" => call.ziac(tool, &[], &[&given.name]).await?,
            // No answer has room for more fields than this.
            "why" => call.ziac(tool, &["--limit=500".into()], &[field.unwrap_or_default(), &readable()?]).await?,
            _ => call.ziac(tool, &flag("against", &given.against), &[&readable()?]).await?,
        };
        match (brief::of_stop(&report), tool) {
            (Some(stop), _) => Ok(stop),
            (None, "explain") => Ok(explanation(report)),
            (None, "resolve") => resolution(&report, field),
            (None, _) => Ok(report),
        }
    }

    /// Every file is read again, so an edit counts at once, and only what it touches is judged again.
    fn check(&self, path: PathBuf) -> Answer {
        let layers = ziac_project::specs(&[path])?;
        let mut warm = self.warm.lock().unwrap_or_else(PoisonError::into_inner);
        let mut db = warm.take().unwrap_or_else(|| self.fence.database());
        let findings = catch_unwind(AssertUnwindSafe(|| {
            db.reload_all();
            let layers = layers.iter().flat_map(|(folder, _)| specs_in(&db, folder));
            let found: Vec<_> = layers.flat_map(|layer| check_layer(&db, layer, &configurations(&db, layer))).collect();
            Report::findings(&db, &found, &self.fence.root)
        }));
        let findings = findings.map_err(|_| crashed())?;
        *warm = Some(db);
        Ok(brief::of_findings(&findings))
    }

    /// Locks first, which approves nothing. So an agent with no shell can bring a project to its reviewers.
    async fn build(&self, dir: &str, flags: &[String], mut call: Call<'_>) -> Answer {
        let locked = call.ziac("lock", &[], &[dir]).await?;
        let report = if brief::of_stop(&locked).is_some() { locked } else { call.ziac("build", flags, &[dir]).await? };
        Ok(self.verdict(&report, dir))
    }

    fn verdict(&self, report: &Value, dir: &str) -> Value {
        let mut result = brief::of_build(report);
        let has = |rule: &rules::Rule| brief::items(&report["diagnostics"]).any(|it| it["rule"] == rule.name);
        let folder = PathBuf::from_iter(self.fence.root.join(dir).components()).display().to_string();
        if has(&rules::NOT_APPROVED) {
            result["status"] = json!("awaiting_approval");
            result["command_for_the_person"] = json!(format!("ziac approve {}", shell_word(&folder)));
            result["next"] =
                json!("give the reviewer that command and wait, then call `build` again. Never run it yourself");
        } else if has(&rules::FIXTURE_CHANGED) {
            result["next"] = json!("stop, and undo the change to the test. Only its owner may change an expectation");
        } else if result.get("failed").is_some() {
            result["next"] =
                json!("repair the code or the instructions, never a fixture, an expected value or a threshold");
        }
        result
    }

    async fn decide(&self, mut given: Map<String, Value>, context: &RequestContext<RoleServer>) -> Answer {
        let path = given.shift_remove("path").filter(|path| !path.is_null()).unwrap_or(json!("."));
        let path =
            path.as_str().ok_or_else(|| Refusal::wrong_call("`path` must be text", "name the project's folder"))?;
        let dir = PathBuf::from(self.fence.sealed(self.fence.inside(path)?)?);
        let request = Request::read(given.into())?;
        let caller =
            Caller { host: context.client_info().map(|client| client.name), root: Some(self.fence.root.clone()) };
        apart(move || ziac_decide::decide(&dir, &request, &caller).map(|step| json!(step))).await
    }

    async fn look_up(&self, tool: &str, given: Arguments) -> Answer {
        let (dir, tool) = (self.fence.readable(given.path.as_deref().unwrap_or("."))?, tool.to_owned());
        if dir.is_file() || dir.join(SPEC_FILE).symlink_metadata().is_ok() {
            self.fence.sealed(dir.clone())?;
        }
        let Arguments { version, page, anchor, .. } = given;
        apart(move || match tool.as_str() {
            "get_spec" => library::get_spec(&dir, &version.unwrap_or_default(), page.as_deref()),
            "resolve_citation" => library::resolve_citation(&dir, &anchor, version.as_deref()),
            _ => library::list_spec_versions(&dir),
        })
        .await
    }
}

/// For work that may wait on a System of Record, while other calls go on.
async fn apart(work: impl FnOnce() -> Answer + Send + 'static) -> Answer {
    tokio::task::spawn_blocking(work).await.map_err(|_| crashed())?
}

fn crashed() -> Refusal {
    Refusal::failed("ziac failed on this call", "report this as a bug in ziac")
}

/// Some hosts' models send null for what they leave out.
fn read(tool: &str, schema: &Value, mut given: Map<String, Value>) -> Result<Arguments, Refusal> {
    let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let refuse = |message: String| Refusal::wrong_call(message, format!("`{tool}` takes {}", all_of(known.clone())));
    given.retain(|_, value| !value.is_null());
    if let Some(name) = given.keys().find(|name| schema["properties"].get(name).is_none()) {
        return Err(refuse(format!("there is no argument `{}`", name.escape_debug())));
    }
    if let Some(name) = brief::items(&schema["required"]).filter_map(Value::as_str).find(|it| !given.contains_key(*it))
    {
        return Err(refuse(format!("`{name}` is missing")));
    }
    serde_json::from_value(given.into()).map_err(|cause| refuse(format!("an argument has an {cause}")))
}

fn explanation(mut report: Value) -> Value {
    if brief::items(&report["rules"]).count() > MOST_EXAMPLES {
        report["rules"] = brief::items(&report["rules"]).map(|rule| brief::pick(rule, &["rule", "reason"])).collect();
        report["next"] = json!("name one rule, for a failing example and its repair");
    }
    report
}

/// The whole is an outline, in which each record is just its id.
fn resolution(report: &Value, field: Option<&str>) -> Answer {
    fn outline(value: &Value) -> Value {
        match value {
            Value::Array(all) => all.iter().map(|it| it.get("id").or(it.get("name")).unwrap_or(it).clone()).collect(),
            Value::Object(all) => all.iter().map(|(key, value)| (key.clone(), outline(value))).collect(),
            other => other.clone(),
        }
    }
    let Some(field) = field else {
        let mut result = brief::pick(report, &["spec_hash", "layers", "unresolved"]);
        result["outline"] = outline(&report["spec"]);
        return Ok(result);
    };
    let found = field_path::Finder::new(&report["spec"]).find(field);
    found.map(|value| json!({"spec_hash": report["spec_hash"], "field": field, "value": value})).ok_or_else(|| {
        let message = format!("the resolved spec has no `{}`", field.escape_debug());
        Refusal::wrong_call(message, "leave `field` out for an outline")
    })
}
